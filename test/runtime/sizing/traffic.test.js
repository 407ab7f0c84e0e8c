import { encode } from 'cbor-x';
import { expect, test } from 'vitest';
import { encodeGroups } from '../../../gateway/tree/partials/partial.ts';
import { explain } from '../../../runtime/index.ts';
import { member, sending } from '../../support/fleet.js';

const SENSORS = 100;

test.each([
  'COUNT(*) AS n, AVG(temp) AS mean, MIN(temp) AS low, MAX(temp) AS high',
  'STDDEV(temp) AS spread, LAST(temp) AS latest',
  'MEDIAN(temp) AS middle',
  'COUNT(DISTINCT temp) AS n',
  'SAMPLE(temp, 20) AS some',
])('the bytes foretold for %s are near those that the codec takes', (calls) => {
  const { engine, windows } = member(
    `CREATE STREAM S (sensor INT, temp REAL, time TIMESTAMP) TIME BY time KEY sensor LIMIT ${SENSORS} RATE ${SENSORS} PER SECOND;
    CREATE STREAM q AS SELECT sensor, ${calls} FROM S [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor`,
    sending('q'),
  );
  for (let index = 0; index < 60 * SENSORS; index++) {
    const temp = Math.round(2000 + 500 * Math.sin(index ** 2)) / 100;
    engine.insert('S', { sensor: index % SENSORS, temp, time: 1 + 10 * index });
  }
  engine.advance(60_000);
  const takenBytes = 60 * encode(encodeGroups(windows[0].state.groups)).length;
  const { bytesPerHour } = explain(engine.program)[0].tree.split;
  expect(bytesPerHour / takenBytes).toBeGreaterThan(0.8);
  expect(bytesPerHour / takenBytes).toBeLessThan(1.7);
});
