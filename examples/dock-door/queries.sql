-- Trucks leave through a gate. Each cab has a tag, which passes the reader ahead of the parts in its trailer.
CREATE STREAM Moves (tag TEXT, zone TEXT, event TEXT, direction TEXT, time TIMESTAMP) TIME BY time;

CREATE TABLE Trucks (tag TEXT PRIMARY KEY, truck TEXT);
CREATE TABLE Manifest (tag TEXT PRIMARY KEY, truck TEXT, part TEXT);

CREATE STREAM cabs AS RSTREAM (
  SELECT t.truck, m.event, m.direction
  FROM Moves [NOW] m JOIN Trucks t ON m.tag = t.tag
  WHERE m.zone = 'gate' AND EPC_SCHEME(m.tag) = 'giai');

CREATE STREAM trucks_in AS SELECT truck FROM cabs WHERE event = 'arrive';

-- Each part with the truck that carries it. The delay allows for a cab whose first reads were missed.
CREATE STREAM carried AS ISTREAM (
  SELECT m.tag, t.truck
  FROM Moves [RANGE 1 MILLISECOND DELAY 3 SECONDS] m LEFT JOIN trucks_in [ROWS 1] t ON TRUE
  WHERE m.zone = 'gate' AND m.event = 'arrive' AND EPC_SCHEME(m.tag) = 'sgtin');

CREATE ALERT stray_part BY tag AS
  SELECT c.tag, EPC_URI(c.tag) AS epc, c.truck,
    EXISTS (SELECT * FROM Manifest p WHERE p.tag = c.tag AND p.truck = c.truck) AS listed
  FROM carried c
  FIRE WHEN NOT listed;

-- A manifest is checked once its truck has gone out. Where the direction is unknown, it errs toward checking.
CREATE STREAM checked AS RSTREAM (
  SELECT p.tag, p.truck, p.part,
    EXISTS (SELECT * FROM carried [RANGE 1 HOUR] c WHERE c.tag = p.tag AND c.truck = p.truck) AS aboard
  FROM cabs [NOW] gone JOIN Manifest p ON p.truck = gone.truck
  WHERE gone.event = 'leave' AND COALESCE(gone.direction, 'out') = 'out');

CREATE ALERT missing_part BY tag AS
  SELECT tag, part, truck, aboard FROM checked
  FIRE WHEN NOT aboard SEVERITY critical;

CREATE ALERT pallet_left BY tag AS
  SELECT tag, EPC_SSCC(tag) AS sscc, event FROM Moves
  WHERE zone = 'bay' AND EPC_SCHEME(tag) = 'sscc'
  FIRE WHEN event = 'arrive' FOR 30 MINUTES;
