-- Every gateway runs this file. What is named under `queries` in their configs is merged on the hub.
CREATE STREAM Readings (sensor INT, temp REAL) KEY sensor LIMIT 100 RATE 100 PER SECOND;

-- A room can have sensors on both gateways.
CREATE TABLE Sensors (sensor INT PRIMARY KEY, room TEXT(32)) LIMIT 100;

-- Sent as partials. Each leaf filters, looks up and sums; the hub merges, so the mean and median are of all the readings.
CREATE STREAM by_room AS
  SELECT room, COUNT(*) AS n, AVG(temp) AS mean, MEDIAN(temp) AS median, COUNT(DISTINCT r.sensor) AS sensors
  FROM Readings [RANGE 10 SECONDS SLIDE 10 SECONDS] r JOIN Sensors s ON s.sensor = r.sensor
  WHERE temp BETWEEN -40 AND 85 GROUP BY room;

-- Sent whole. The hub has the latest reading of every sensor.
CREATE VIEW latest AS SELECT sensor, temp FROM Readings [PARTITION BY sensor ROWS 1];

-- This and the next read what is sent, so they run on the hub.
CREATE ALERT warm_room BY room AS
  SELECT room, mean FROM by_room FIRE WHEN mean > 8 CLEAR WHEN mean < 7;

-- It goes by pairs, so a gateway that dies leaves it stale. A count of warm sensors would fall, and clear it.
CREATE ALERT two_agree BY one, other AS
  SELECT s.room, a.sensor AS one, b.sensor AS other, LEAST(a.temp, b.temp) AS cooler
  FROM Sensors s JOIN Sensors t ON t.room = s.room AND t.sensor > s.sensor
  JOIN latest a ON a.sensor = s.sensor JOIN latest b ON b.sensor = t.sensor
  FIRE WHEN cooler > 10 SEVERITY critical;

-- This reads raw readings, so each leaf runs it, with or without a link, and passes its notices up.
CREATE ALERT too_hot BY sensor AS
  SELECT sensor, temp FROM Readings FIRE WHEN temp > 25 CLEAR WHEN temp < 20 SEVERITY critical;
