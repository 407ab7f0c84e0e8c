/** The declared streams and table, and what is in them. Values are few, so that they often match, tie and cancel. */
import fc from 'fast-check';

export const END_MS = 60;
const LATENESS_MS = 3;
const KEYS = [1, 2, 0, 3];

const columnsOf = (types) => Object.entries(types).map(([name, type]) => ({ name, type }));

/** A source's `weight` is how often the grammar reads it. */
export const STREAMS = ['A', 'B'].map((name) => ({
  name,
  kind: 'stream',
  columns: columnsOf({ k: 'number', x: 'number', s: 'text', time: 'time' }),
  weight: 3,
  isDeclared: true,
  allowsSlide: true,
}));

export const TABLE = {
  name: 'T',
  kind: 'table',
  columns: columnsOf({ id: 'number', gain: 'number', label: 'text' }),
  weight: 1,
};

const orNull = (arbitrary) => fc.option(arbitrary, { freq: 9 });
const key = fc.constantFrom(...KEYS);
const quarters = fc.constantFrom(1, 2, 0, 3, 1, 2, -1, 0.5, 1.25, -0.75);
const text = fc.constantFrom('a', 'b', 'c');

const step = fc.record({
  values: fc.tuple(orNull(key), orNull(quarters), orNull(text)),
  gapMs: fc.constantFrom(0, 1, 0, 0, 1, 1, 1, 2, 2, 3, 4, 12),
  backMs: fc.constantFrom(0, 0, 0, 0, 0, 1, 2, LATENESS_MS),
});

// Three short arrays seldom add up to a nearly empty stream, as one long one would, and can still shrink to nothing.
const stretch = fc.array(step, { maxLength: 9, size: 'max' });

/** Rows in the order of their arrival, which strays from that of their times but is never late. */
const readings = fc.tuple(stretch, stretch, stretch).map((stretches) => {
  let clockMs = LATENESS_MS;
  return stretches.flat().flatMap(({ values, gapMs, backMs }) => {
    clockMs += gapMs;
    return clockMs > END_MS ? [] : [[...values, clockMs - backMs]];
  });
});

/** Each of the keys is there or not. */
const tableRows = fc
  .tuple(...KEYS.map((id) => fc.option(fc.tuple(fc.constant(id), orNull(quarters), orNull(text)), { freq: 4 })))
  .map((rows) => rows.filter((row) => row !== null));

/** The rows of each source, by its name. */
export const data = fc.record({
  A: readings,
  B: readings,
  T: tableRows,
});

export function timeOf(reading) {
  return reading.at(-1);
}

export function startMsOf({ A, B }) {
  return Math.min(END_MS, ...A.map(timeOf), ...B.map(timeOf));
}

export function declarations({ T }) {
  return [
    ...STREAMS.map(
      ({ name }) =>
        `CREATE STREAM ${name} (k INT, x REAL, s TEXT, time TIMESTAMP) TIME BY time LATENESS ${LATENESS_MS} MILLISECONDS`,
    ),
    'CREATE TABLE T (id INT PRIMARY KEY, gain REAL, label TEXT)',
    ...(T.length > 0 ? [`INSERT INTO T VALUES ${valuesOf(T)}`] : []),
  ];
}

/** Rows as they are written after VALUES, in either dialect. */
export function valuesOf(rows) {
  const literal = (value) => (typeof value === 'string' ? `'${value}'` : (value ?? 'NULL'));
  return rows.map((row) => `(${row.map(literal).join(', ')})`).join(', ');
}

export function sqlOf(queries, rows) {
  return [...declarations(rows), ...queries.map(({ statement }) => statement)].map((text) => `${text};`).join('\n');
}
