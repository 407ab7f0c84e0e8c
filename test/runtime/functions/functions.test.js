import { expect, test } from 'vitest';
import { compile, Engine } from '../../../runtime/index.ts';
import { problemOf, READINGS } from '../../support/engine.js';

const engine = new Engine(compile('', { timezone: 'Europe/Prague' }), { onResult() {} });
const AUTUMN = "CAST('2024-10-27T01:30:45Z' AS TIMESTAMP)";

test.each([
  ['ROUND(1.005, 2)', 1.01],
  ['ROUND(-2.5)', -3],
  ['ROUND(1250, -2)', 1300],
  ['FLOOR(-1.5) + CEILING(1.2) + ABS(-3) + POW(2, 3)', 11],
  ['SQRT(-1)', null],
  ['LN(0)', null],
  ['GREATEST(1, NULL, 2.5)', 2.5],
  ["LEAST('b', 'a')", 'a'],
  ['COALESCE(NULLIF(1, 1), NULL, 7)', 7],
  ['ROUND(DISTANCE(50.0755, 14.4378, 48.2082, 16.3738) / 1000)', 251],
  ["UPPER(TRIM(' á ')) || 1", 'Á1'],
  ["'a' || NULL", null],
  ["CONCAT('a', NULL, TRUE)", 'atrue'],
  ["LENGTH('a😀')", 2],
  ["SUBSTR('a😀cd', 2, 2) || SUBSTR('abc', -1)", '😀cc'],
  ["REPLACE('a.b', '.', '$&')", 'a$&b'],
  ["INSTR('abc', 'c')", 3],
  ["SPLIT_PART('a/b', '/', 3)", null],
  ["'dock-12' LIKE 'd%-_2'", true],
  ["'dock-12' NOT LIKE 'dock'", true],
  [`'${'a'.repeat(200)}' LIKE '${'%a'.repeat(50)}b'`, false],
  ["CAST('12.9' AS INT)", 12],
  ["CAST('x' AS REAL)", null],
  ['CAST(2 AS BOOLEAN)', true],
  ['CAST(1.5 AS TEXT)', '1.5'],
  [`CAST(${AUTUMN} AS TEXT)`, '2024-10-27T01:30:45Z'],
  [`HOUR(${AUTUMN}) * 100 + HOUR(${AUTUMN}, 'Asia/Tokyo')`, 210],
  [`EXTRACT(WEEKDAY FROM ${AUTUMN})`, 7],
  [`FORMAT_TIME(DATE_TRUNC('hour', ${AUTUMN}))`, '2024-10-27T01:00:00Z'],
  [`FORMAT_TIME(DATE_TRUNC('day', ${AUTUMN}))`, '2024-10-26T22:00:00Z'],
  [`FORMAT_TIME(DATE_TRUNC('week', ${AUTUMN}, 'UTC'))`, '2024-10-21T00:00:00Z'],
  [`HOUR(${AUTUMN}, 'No' || 'where')`, null],
  ['YEAR(1e18)', null],
])('%s is %s', (expression, expected) => {
  expect(engine.ask(`SELECT ${expression} AS x`).results[0].row.x).toBe(expected);
});

const EXTENSIONS = {
  functions: { kelvin: { parameters: ['REAL'], returns: 'REAL', evaluate: (celsius) => celsius + 273 } },
  aggregates: {
    // The digits in order, so that any merge out of order shows.
    digits: {
      empty: [0, 1],
      commutes: false,
      add: (state, digit) => state.set([10 * state[0] + digit, 10 * state[1]]),
      merge: (earlier, later) => earlier.set([earlier[0] * later[1] + later[0], earlier[1] * later[1]]),
      result: (state) => state[0],
    },
  },
};

test.each(['[RANGE 3 SECONDS SLIDE 1 SECOND]', '[RANGE 3 SECONDS]', '[PARTITION BY site ROWS 3]'])(
  "a user's functions work over %s",
  (window) => {
    const rows = [];
    const program = compile(
      `${READINGS} CREATE STREAM s AS SELECT Kelvin(DIGITS(temp)) AS x FROM R ${window}`,
      EXTENSIONS,
    );
    const own = new Engine(program, { onResult: ({ row }) => rows.push(row.x - 273) });
    for (const [second, temp] of [9, 5, 1, 7, 3].entries()) own.insert('R', { temp, time: 500 + second * 1000 });
    own.advance(5000);
    expect(rows.slice(-3)).toEqual([951, 517, 173]);
  },
);

test('a function that throws stops its own query and no other', () => {
  const heard = [];
  const functions = { broken: { parameters: [], returns: 'TEXT', evaluate: () => 4 } };
  const program = compile(
    `${READINGS} CREATE STREAM a AS SELECT broken() FROM R; CREATE STREAM b AS SELECT temp FROM R`,
    { functions },
  );
  const own = new Engine(program, {
    onResult: ({ query }) => heard.push(query),
    onStopped: ({ reason }) => heard.push(reason),
  });
  own.insert('R', { time: 1 });
  own.finish();
  expect(heard).toEqual(['broken returned number, but is declared TEXT', 'b']);
});

test('a built-in name cannot be taken', () => {
  expect(problemOf(() => compile('', { aggregates: { avg: EXTENSIONS.aggregates.digits } })).code).toBe(
    'duplicate-name',
  );
});
