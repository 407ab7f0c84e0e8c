name: hub
queries: queries.sql
data: data/hub
tables: { Sensors: sensors.csv }

# The embedded broker has no passwords. Between machines, use one that has.
broker: 127.0.0.1:1883
children:
  names: [north, south]
  queries: [by_room, latest]

outputs:
  - from: [by_room, warm_room, two_agree, too_hot]
    terminal: true
