name: radiation-ring
queries: queries.sql
tables: { Stations: stations.csv }

# `weir ports` lists the paths. Many counters have the same USB chip and no serial number, so these go by the socket.
inputs:
  - stream: Dose
    serial: { path: /dev/serial/by-path/platform-xhci-hcd.0-usb-0:1:1.0-port0 }
    device: gmc
    settings: { deadTime: 120us }
    set: { station: north }
  - stream: Dose
    serial: { path: /dev/serial/by-path/platform-xhci-hcd.0-usb-0:2:1.0 }
    device: radpro
    set: { station: east }
  - stream: Dose
    serial: { path: /dev/serial/by-path/platform-xhci-hcd.1-usb-0:1:1.0-port0 }
    device: mightyohm
    set: { station: south }

outputs:
  - from: [fast_rise, slow_rise, no_counts, silent]
    terminal: true
  - from: [fast_rise, slow_rise, no_counts, silent]
    file: alerts.ndjson
