-- One reading a second from each station, timed by its arrival. The alarms rest on cps alone: cpm and usvh are moving
-- averages, which would count each pulse many times over.
CREATE STREAM Dose (station TEXT, cps REAL, cpm REAL, usvh REAL);

CREATE TABLE Stations (station TEXT PRIMARY KEY);

-- The mean of each ten minutes in which a station worked.
CREATE STREAM means AS
  SELECT station, AVG(cps) AS cps FROM Dose [RANGE 10 MINUTES SLIDE 10 MINUTES]
  GROUP BY station HAVING COUNT(cps) >= 300 AND SUM(cps) > 0;

-- The median of six hours of those. ROWS windows outlast an outage, where RANGE windows would forget.
CREATE STREAM levels AS RSTREAM (
  SELECT station, MEDIAN(cps) AS cps FROM means [PARTITION BY station ROWS 36] GROUP BY station);

-- The lowest level in thirty days. An average would creep up behind a slow rise and hide it; a minimum cannot.
CREATE VIEW background AS
  SELECT station, MIN(cps) AS cps FROM levels [PARTITION BY station ROWS 4320] GROUP BY station;

-- In both alarms, LEAST caps the background at 1 count a second. The cap also stands in until a background is known,
-- and keeps a station that starts beside a source from taking that for normal. Raise it for a more sensitive tube.
-- Both clear only on a second that has a pulse, since a tube that dies or saturates reads zero.
-- The joins use COALESCE because a replayed log names no station.

-- Half a minute holds far more than twice the background.
CREATE ALERT fast_rise BY station AS
  SELECT d.station, counts, seconds, latest, usvh, POISSON_SIGMA(counts, 2 * LEAST(b.cps, 1) * seconds) AS sigma
  FROM (SELECT station, SUM(cps) AS counts, COUNT(cps) AS seconds, LAST(cps) AS latest, LAST(usvh) AS usvh
        FROM Dose [RANGE 30 SECONDS] GROUP BY station) d
  LEFT JOIN background b ON COALESCE(b.station, '') = COALESCE(d.station, '')
  FIRE WHEN sigma >= 5 CLEAR WHEN sigma < -1 AND seconds >= 25 AND latest > 0 SEVERITY critical;

-- An hour holds clearly more than the background and a quarter.
CREATE ALERT slow_rise BY station AS
  SELECT d.station, counts, seconds, latest, usvh, POISSON_SIGMA(counts, 1.25 * LEAST(b.cps, 1) * seconds) AS sigma
  FROM (SELECT station, SUM(cps) AS counts, COUNT(cps) AS seconds, LAST(cps) AS latest, AVG(usvh) AS usvh
        FROM Dose [RANGE 1 HOUR SLIDE 1 MINUTE] GROUP BY station) d
  LEFT JOIN background b ON COALESCE(b.station, '') = COALESCE(d.station, '')
  FIRE WHEN sigma >= 5 CLEAR WHEN sigma < -1 AND seconds >= 3000 AND latest > 0;

-- No place on Earth is this quiet: the tube is dead, or saturated.
CREATE ALERT no_counts BY station AS
  SELECT station, SUM(cps) AS counts, COUNT(cps) AS seconds FROM Dose [RANGE 3 MINUTES SLIDE 10 SECONDS] GROUP BY station
  FIRE WHEN counts = 0 AND seconds >= 120 CLEAR WHEN counts > 0 SEVERITY critical;

CREATE ALERT silent BY station ON Dose WHERE cps IS NOT NULL SILENT FOR 1 MINUTE EXPECT Stations SEVERITY critical;
