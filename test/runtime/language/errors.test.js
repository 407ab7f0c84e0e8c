import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compile, describeProblem, WeirError } from '../../../runtime/index.ts';
import { problemOf, READINGS, refusalOf, timeline } from '../../support/engine.js';

const view = (select) => `CREATE VIEW v AS ${select}`;

test.each([
  [view('SELECT tmp FROM R'), 'unknown-column', 'tmp', 'temp'],
  [view('SELECT temp FROM Rs'), 'unknown-name', 'Rs', 'R'],
  [view('SELECT x.temp FROM R AS r'), 'unknown-name', 'x', 'r'],
  [view('SELECT temp FORM R'), 'syntax', 'FORM', 'FROM'],
  [view('SELECT temp FROM R WHER temp > 1'), 'syntax', 'WHER', 'WHERE'],
  [view('SELECT sensor FROM R GROPU BY sensor'), 'syntax', 'GROPU', 'GROUP'],
  [view('SELECT temp FROM R [RAGNE 1 SECOND]'), 'syntax', 'RAGNE', 'RANGE'],
  [view('SELECT temp FROM R [RANGE 1 MINUTS]'), 'syntax', 'MINUTS', 'MINUTE'],
  [view('SELECT temp FROM R [RANGE 10]'), 'syntax', ']', 'SECONDS'],
  [view('SELECT temp FROM R [RANGE 0 SECONDS]'), 'bad-duration', '0 SECONDS', '1 MILLISECOND'],
  [view('SELECT temp FROM R [RANGE 0.5 MILLISECONDS]'), 'bad-duration', '0.5 MILLISECONDS', '1 MILLISECONDS'],
  [view('SELECT AVGG(temp) FROM R'), 'unknown-function', 'AVGG', 'AVG'],
  [view('SELECT SUM(*) FROM R'), 'wrong-operands', 'SUM(*)', 'SUM(column)'],
  [view('SELECT SUM(site) FROM R'), 'wrong-type', 'site', 'REAL'],
  [view('SELECT MAX(AVG(temp)) FROM R'), 'misplaced-aggregate', 'AVG(temp)', 'stream'],
  [view('SELECT temp FROM R WHERE AVG(temp) > 1'), 'misplaced-aggregate', 'AVG(temp)', 'HAVING'],
  [view('SELECT site, COUNT(*) FROM R GROUP BY sensor'), 'not-grouped', 'site', 'GROUP BY'],
  [view('SELECT temp * 2 AS twice FROM R WHERE twice > 1'), 'unknown-column', 'twice', 'SELECT list'],
  [view('SELECT temp FROM R WHERE site = "north"'), 'unknown-column', '"north"', "'north'"],
  [view('SELECT temp FROM R WHERE site = ‘north’'), 'syntax', '‘', 'straight'],
  [view("SELECT temp FROM R WHERE site = 'north"), 'syntax', "'", 'closing'],
  [view('SELECT temp FROM R WHERE site = 4'), 'wrong-type', 'site', 'quotes'],
  [view('SELECT temp FROM R WHERE temp'), 'wrong-type', 'temp', 'IS NOT NULL'],
  [view("SELECT temp FROM R WHERE time > 'noon'"), 'wrong-type', "'noon'", '2024'],
  [view('SELECT temp, sensor AS Temp FROM R'), 'duplicate-name', 'Temp', 'AS'],
  [view('SELECT 90071992547409930 FROM R'), 'bad-number', '90071992547409930', 'text'],
  [`${view('SELECT temp FROM R')} CREATE VIEW w AS SELECT temp FROM R`, 'syntax', 'CREATE', ';'],
  ['CREATE VEIW v AS SELECT temp FROM R', 'syntax', 'VEIW', 'VIEW'],
  ['SELECT temp FROM R', 'syntax', 'SELECT temp FROM R', 'CREATE STREAM'],
  ['CREATE STREAM r (a INT)', 'duplicate-name', 'r', 'another'],
  ['CREATE STREAM S (a RAEL)', 'syntax', 'RAEL', 'REAL'],
  ['CREATE STREAM S (a INT) TIME BY a', 'wrong-type', 'a', 'TIMESTAMP'],
  ['CREATE STREAM S (from INT)', 'syntax', 'from', '"from"'],
  ['CREATE STREAM S (__proto__ INT)', 'syntax', '__proto__', 'another'],
  ['CREATE ALERT a BY sensor AS SELECT temp FROM R FIRE WHEN temp > 1', 'unknown-column', 'sensor', 'SELECT list'],
  ['CREATE ALERT a AS SELECT AVG(temp) FROM R FIRE WHEN AVG(temp) > 1', 'misplaced-aggregate', 'AVG(temp)', 'name'],
  ['CREATE ALERT a AS SELECT temp FROM R CLEAR WHEN temp < 1', 'syntax', 'temp < 1', 'FIRE WHEN'],
])('%s', (sql, code, place, mend) => {
  const { span, hint, ...problem } = refusalOf(sql);
  expect([problem.code, span.source.text.slice(span.start, span.end)]).toEqual([code, place]);
  expect(hint).toContain(mend);
});

test('a problem is shown with its file, line, column and source', () => {
  const problem = problemOf(() =>
    compile('CREATE STREAM S (temp REAL);\r\nCREATE VIEW v AS\r\n\tSELECT tmp FROM S', { file: 'q.sql' }),
  );
  expect(describeProblem(problem).split('\n')).toEqual([
    'q.sql:3:9: error: S has no column tmp',
    '     SELECT tmp FROM S',
    '            ^^^',
    '  hint: did you mean temp?',
  ]);
});

test.each([
  ['brackets', `${'('.repeat(5000)}1${')'.repeat(5000)}`],
  ['negations', `${'NOT '.repeat(5000)}TRUE`],
  ['a chain', `1${' + 1'.repeat(5000)}`],
  ['length', `'${'x'.repeat(300_000)}'`],
])('too much of %s is refused rather than overflowing', (_, expression) => {
  expect(refusalOf(view(`SELECT ${expression} FROM R`)).code).toBe('too-large');
});

test('any jumble of tokens compiles or is refused with a place', () => {
  const valid =
    `CREATE ALERT a BY sensor AS SELECT sensor , AVG ( temp ) AS m , CASE WHEN sensor IN ( 1 , 2 ) THEN 'x' END
    FROM R [ RANGE 2 SECONDS SLIDE 1 SECOND ] WHERE NOT temp BETWEEN - 1 AND 2 GROUP BY 1 HAVING COUNT ( * ) > 1
    FIRE WHEN m IS NOT NULL FOR 1 MINUTE CLEAR WHEN m < 2 SEVERITY high ;`.split(/\s+/);
  const edit = fc.tuple(fc.nat(valid.length - 1), fc.constantFrom('', ...valid));
  const isHandled = (edits) => {
    const tokens = [...valid];
    for (const [index, token] of edits) tokens[index] = token;
    try {
      return compile(READINGS + tokens.join(' ')).streams.length > 0;
    } catch (error) {
      return error instanceof WeirError && error.span !== undefined;
    }
  };
  fc.assert(fc.property(fc.array(edit, { maxLength: 3 }), isHandled), { seed: 1, numRuns: 3000 });
});

describe('names', () => {
  test('everyday words are not reserved', () => {
    const words = [
      'time',
      'timestamp',
      'value',
      'add',
      'temp',
      'key',
      'event',
      'count',
      'low',
      'top',
      'end',
      'range',
      'group',
    ];
    const program = compile(`CREATE STREAM stream (${words.map((word) => `${word} INT`)});
      CREATE VIEW view AS SELECT ${words} FROM stream WHERE count > top`);
    expect(program.queries[0].columns.map(({ name }) => name)).toEqual(words);
  });

  test('case is ignored, any script works, and results keep the spelling of the SELECT list', () => {
    const story = timeline(
      'create stream Měření as select r.TEMP, Temp  +  1, site 温度, sensor AS "a ""b""" from r -- done',
    );
    expect(story.at(1, { temp: 2, site: 'x' }).until(1).results).toEqual([
      { query: 'Měření', time: 1000, op: 'insert', row: { TEMP: 2, 'Temp  +  1': 3, 温度: 'x', 'a "b"': 1 } },
    ]);
  });
});

test.each([
  [
    'CREATE ALERT a BY sensor AS SELECT sensor FROM R [RANGE 1 MINUTE] GROUP BY sensor HAVING MAX(temp) > 3',
    ['dead-sensor-clears'],
  ],
  ['CREATE ALERT a BY sensor AS SELECT sensor FROM R WHERE temp > 3', ['never-clears']],
  ["CREATE ALERT a BY sensor AS SELECT sensor FROM R [RANGE 1 MINUTE] WHERE site = 'door'", []],
])('warnings for %s', (sql, codes) => {
  expect(compile(READINGS + sql).warnings.map(({ code }) => code)).toEqual(codes);
});
