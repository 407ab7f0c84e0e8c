CREATE STREAM Readings (sensor TEXT, temp REAL);

-- Stays raised until someone has looked at the freezer, however soon it cools again.
CREATE ALERT thawing BY sensor AS
  SELECT sensor, temp FROM Readings
  FIRE WHEN temp > -10 CLEAR ON ACK SEVERITY critical;

CREATE ALERT quiet BY sensor ON Readings SILENT FOR 10 MINUTES;
