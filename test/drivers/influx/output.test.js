import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { parsePoint } from '../../../drivers/formats/influx.ts';
import { InfluxOutput } from '../../../drivers/influx/output.ts';
import { compile } from '../../../runtime/planning/compile.ts';
import { hookServer } from '../../support/hook-server.js';
import { VirtualClock } from '../../support/virtual-clock.js';

const { queries } = compile(`
  CREATE STREAM R (sensor TEXT, temp REAL, n INT, ok BOOLEAN, note TEXT, time TIMESTAMP) TIME BY time KEY sensor;
  CREATE STREAM raw AS SELECT * FROM R;
  CREATE STREAM minute AS SELECT note, AVG(temp) AS mean FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY note;
  CREATE VIEW peaks AS SELECT sensor, MAX(temp) AS peak FROM R [RANGE 1 HOUR] GROUP BY sensor;
  CREATE ALERT warm BY note AS SELECT note, sensor, temp FROM R FIRE WHEN temp > 30;`);

function outputTo(url = 'http://127.0.0.1:1', more = {}) {
  const settings = { url, method: 'POST', headers: {}, timeoutMs: 10_000, knownQueries: [], ...more };
  const output = new InfluxOutput(settings, new VirtualClock(), { onStatus() {} }, () => queries);
  onTestFinished(() => output.close());
  return output;
}

const linesIn = (messages) => messages.flatMap(({ payload }) => String(payload).split('\n').slice(0, -1));
const linesOf = (results, settings) => linesIn(outputTo(undefined, settings).pack(results));
const insert = (query, row, more) => ({ query, time: 60_000, op: 'insert', row, ...more });

test('keys are tags, and the rest are fields of their columns’ types, but for NULL', () => {
  const row = { sensor: 'a', temp: 21, n: 3, ok: true, note: null, time: 60_000 };
  expect(linesOf([insert('raw', row)], { gateway: 'north' })).toEqual([
    'raw,sensor=a,weir_gateway=north temp=21,n=3i,ok=true,row.time=60000i 60000000000',
  ]);
  expect(linesOf([insert('raw', row, { origin: 'roof' })], { tags: ['N', 'ok'] })).toEqual([
    'raw,n=3,ok=true,weir_gateway=roof sensor="a",temp=21,row.time=60000i 60000000000',
  ]);
  expect(linesOf([insert('minute', { note: null, mean: null }, { overflow: true })])).toEqual([
    'minute,weir_overflow=true weir_empty=true 60000000000',
  ]);
});

test('any text stays within its own line and place', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a5C ,="\\\n\r#%é'), minLength: 1 });
  const decoded = (name) => name.replace(/(?:%[\dA-F]{2})+/g, decodeURIComponent);
  fc.assert(
    fc.property(text, text, text, text, (query, tag, field, value) => {
      const lines = linesOf([insert(query, { key: tag, [field]: value })], { tags: ['key'] });
      expect(lines).toHaveLength(1);
      const { measurement, tags, values } = parsePoint(lines[0]);
      expect([measurement, tags.get('key'), ...values.keys()].map(decoded)).toEqual([query, tag, field]);
      expect([...values.values()]).toEqual([value.replaceAll('\n', '\\n').replaceAll('\r', '\\r')]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a revision falls on the point before it, with its bounds and coverage, and a span beside that', () => {
  const marks = { window: { start: 0, end: 60_000 }, coverage: { heard: 2, withData: 1, expected: 3 } };
  const approx = { mean: { low: 1, high: null, confidence: 0.95, method: 'sampling' } };
  const coverage = 'weir_heard=2i,weir_with_data=1i,weir_expected=3i 60000000000';
  const lines = linesOf([
    insert('minute', { note: 'a', mean: 2 }, { ...marks, approx, partial: true, revision: 1 }),
    insert('minute', { note: 'a', mean: 2 }, { ...marks, op: 'delete', revision: 2 }),
    insert('minute', { note: 'a', mean: 5 }, { window: { start: -60_000, end: 60_000 }, revision: 1 }),
  ]);
  expect(lines).toEqual([
    `minute,note=a mean=2,weir_low_mean=1,weir_confidence_mean=0.95,weir_start=0i,weir_partial=true,weir_deleted=false,weir_revision=1i,${coverage}`,
    `minute,note=a weir_start=0i,weir_partial=false,weir_deleted=true,weir_revision=2i,${coverage}`,
    expect.stringMatching(/^minute,note=a,weir_span=120000 mean=5,/),
  ]);
});

test('a view’s delete is written only if no row takes its place', () => {
  const gone = (sensor) => insert('peaks', { sensor, peak: 1 }, { op: 'delete' });
  expect(linesOf([gone('a'), gone('b'), insert('peaks', { sensor: 'a', peak: 2 })])).toEqual([
    'peaks,sensor=b weir_deleted=true 60000000000',
    'peaks,sensor=a peak=2,weir_deleted=false 60000000000',
  ]);
});

test('alerts and gaps are points too', () => {
  const lines = linesOf([
    insert('warm', { note: 'x', sensor: 'a', temp: 31 }, { op: 'fire', id: 'f00d', severity: 'warning' }),
    insert('raw', {}, { op: 'gap', gap: { start: 5, end: 60_000, dropped: 7 } }),
  ]);
  expect(lines).toEqual([
    'warm,note=x sensor="a",temp=31,weir_op="fire",weir_raised=true,weir_id="f00d",weir_severity="warning" 60000000000',
    'raw weir_start=5i,weir_dropped=7i 60000000000',
  ]);
});

test('rows of one series and millisecond keep apart, however they are packed', () => {
  const output = outputTo();
  const results = [1, 2, 3].map((temp) => insert('raw', { sensor: 'a', temp }));
  const lines = [...linesIn(output.pack(results.slice(0, 2))), ...linesIn(output.pack(results.slice(2)))];
  const times = lines.map((line) => Number(parsePoint(line).timestamp) - 60_000_000_000);
  expect(new Set(times).size).toBe(3);
  expect(times.map((nanoseconds) => Math.floor(nanoseconds / 1e6))).toEqual([0, 0, 0]);
  expect(linesOf(structuredClone(results))).toEqual(lines);
});

test('a refused batch is halved, down to the point that is at fault', async () => {
  const conflict = [400, {}, '{"error":"partial write: field type conflict: hunter2"}'];
  const hook = await hookServer([413, conflict, conflict, 413, [400, {}, 'database is required'], 401, 204]);
  const output = outputTo(hook.url);
  const results = [1, 2].map((temp) => insert('raw', { temp }));
  const outcomes = [];
  for (const count of [2, 2, 1, 1, 1, 1, 2])
    outcomes.push(await new Promise((done) => output.send(output.pack(results.slice(0, count))[0], done)));
  expect(outcomes.map(({ kind, reason }) => reason ?? kind)).toEqual([
    'too-large',
    'too-large',
    'it answered 400: field type conflict',
    'too-large',
    'retry',
    'retry',
    'delivered',
  ]);
  expect(output.pack([{ ...results[0], op: 'part' }])).toEqual([]);
});
