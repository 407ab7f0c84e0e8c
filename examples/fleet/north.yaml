name: north
queries: queries.sql
data: data/north
http: 127.0.0.1:8781
tables: { Sensors: sensors.csv }

inputs:
  - { stream: Readings, stdin: true }

uplink:
  url: mqtt://127.0.0.1:1883
  to: hub
  queries: [by_room, latest]
