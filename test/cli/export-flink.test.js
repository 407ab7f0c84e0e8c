/** What the SQL computes is tested on Flink itself, in test/flink/. */
import { expect, test } from 'vitest';
import { quoteName, quoteText } from '../../cli/flink/spelling.ts';
import { problemOf, READINGS } from '../support/engine.js';
import { folderWith, weir } from '../support/process.js';

const FROM = 'FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE]';
const QUERIES = `${READINGS}
CREATE STREAM means AS SELECT AVG(temp) AS mean ${FROM};
CREATE STREAM counts AS SELECT COUNT(*) AS n ${FROM};
CREATE STREAM best AS SELECT sensor, MAX(temp) AS peak ${FROM} GROUP BY sensor ORDER BY peak LIMIT 3;
CREATE STREAM hours AS SELECT HOUR(MAX(time)) AS hour ${FROM};
CREATE STREAM copy AS SELECT * FROM R`;
const CONFIG = 'name: north\nqueries: q.sql\noutputs: [{ from: counts, file: p.ndjson, partials: true }]';

const exported = (...args) => weir(['export', 'flink', ...args], folderWith({ 'q.sql': QUERIES, 'weir.yaml': CONFIG }));
const viewsIn = (sql) => [...sql.matchAll(/VIEW `(?!weir_)(\w+)`/g)].map(([, name]) => name);

test('it writes every query that translates, with the options given, and says why not the others', async () => {
  const { status, stdout, stderr } = await exported('q.sql', '--with', 'connector=kafka', '--with', "topic=a='b");
  expect([status, viewsIn(stdout)]).toEqual([0, ['means', 'counts']]);
  expect(stdout).toContain(`'connector' = 'kafka',\n  'topic' = 'a=''b',\n  'format' = 'json',`);
  expect(stderr).toMatch(
    /q\.sql:4:15[\s\S]*best cannot be exported: it has LIMIT|best cannot be exported: it has LIMIT[\s\S]*q\.sql:4:15/,
  );
  expect(stderr).toContain('HOUR has no equivalent in Flink SQL');
});

test('a config says which queries have partials', async () => {
  expect(viewsIn((await exported('weir.yaml', '--with', 'connector=kafka')).stdout)).toEqual(['counts']);
});

test.each([
  [['--query', 'hours', '--with', 'connector=kafka'], 'q.sql:5:15'],
  [['--query', 'copy', '--with', 'connector=kafka'], 'has no partials'],
  [['--query', 'meens', '--with', 'connector=kafka'], 'did you mean means'],
  [['--with', 'hunter2'], 'key=value'],
  [[], 'connector=filesystem'],
])('%j is refused, and nothing is written', async (args, told) => {
  const run = await exported('q.sql', ...args);
  expect(run).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(told) });
  expect(run.stderr).not.toContain('hunter2');
});

test('text stays text, on one line', () => {
  expect([quoteName('a`b'), quoteText("a'\\"), quoteText("a'\\\n")]).toEqual([
    '`a``b`',
    "'a''\\'",
    "U&'a''\\005c\\000a'",
  ]);
  expect(problemOf(() => quoteName('a\nb')).code).toBe('not-for-flink');
});
