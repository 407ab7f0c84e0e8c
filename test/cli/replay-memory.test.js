import { expect, test } from 'vitest';
import { parseBytes } from '../../runtime/bytes.ts';
import { folderWith, parseLines, weir } from '../support/process.js';

const COUNT = 20_000;
const STREAM = 'CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time LATENESS 0 SECONDS';
const HOURLY = 'FROM R [RANGE 1 HOUR SLIDE 1 HOUR]';
const BY_SENSOR = `AS SELECT sensor, COUNT(*) AS n ${HOURLY} GROUP BY sensor`;
const MEDIAN = `CREATE STREAM typical AS SELECT MEDIAN(temp) AS middle ${HOURLY}`;
const TRUE_MEDIAN = (COUNT + 1) / 2;

/** Within one hour, and each with a sensor and a value of its own. */
const READINGS = Array.from({ length: COUNT }, (_, index) => Array(3).fill(index + 1));

function replay(queries, options, config) {
  const folder = folderWith({
    'q.sql': `${STREAM}; ${queries}`,
    'r.csv': ['sensor,temp,time', ...READINGS, ''].join('\n'),
    'weir.yaml': `queries: q.sql\n${config}`,
  });
  return weir(['replay', config === undefined ? 'q.sql' : 'weir.yaml', '--input', 'R=r.csv', ...options], folder);
}

test('keys past the budget gather in one group, so that the total is whole', async () => {
  const { status, stdout, stderr } = await replay(`CREATE STREAM counts ${BY_SENSOR}`, ['--memory', '256KB']);
  const results = parseLines(stdout);
  expect([status, results.reduce((total, { row }) => total + row.n, 0)]).toEqual([0, COUNT]);
  expect(results.filter(({ overflow }) => overflow)).toMatchObject([{ row: { sensor: null } }]);
  expect(stderr).toMatch(/^warning: counts, at .*more keys/m);
  const [, peak] = /^memory: at most (.*) of 256 KB$/m.exec(stderr);
  expect(parseBytes(peak)).toBeLessThanOrEqual(256 * 1024);
});

test('a median is exact with room, and has bounds on the truth without', async () => {
  const roomy = await replay(MEDIAN, []);
  expect(parseLines(roomy.stdout).map(({ row, approx }) => [row.middle, approx])).toEqual([[TRUE_MEDIAN, undefined]]);
  expect(roomy.stderr).not.toMatch(/warning|memory/);

  const [{ approx }] = parseLines((await replay(MEDIAN, ['--memory', '256KB'])).stdout);
  expect(approx.middle).toMatchObject({ method: 'ddsketch', confidence: 1 });
  expect(approx.middle.low).toBeLessThanOrEqual(TRUE_MEDIAN);
  expect(approx.middle.high).toBeGreaterThanOrEqual(TRUE_MEDIAN);
});

test('a table shows the bounds, and CSV warns that it cannot', async () => {
  const printed = (format) => replay(MEDIAN, ['--memory', '256KB', '--format', format]);
  expect((await printed('table')).stdout).toMatch(/middle≈[\d.]+ \[[\d.]+, [\d.]+\]/);
  expect((await printed('csv')).stderr).toContain('typical has results that are not exact');
});

test('an EXACT query that cannot fit fails the run, and the others finish', async () => {
  const queries = `CREATE STREAM audit EXACT ${BY_SENSOR}; CREATE STREAM total AS SELECT COUNT(*) AS n ${HOURLY}`;
  const { status, stdout, stderr } = await replay(queries, ['--memory', '256KB']);
  expect([status, parseLines(stdout)]).toMatchObject([1, [{ query: 'total', row: { n: COUNT } }]]);
  expect(stderr).toContain('audit has stopped: it is EXACT');
});

test("the budget is the option's, or else the config's", async () => {
  expect((await replay(MEDIAN, [], 'memory: 256KB')).stderr).toMatch(/^memory: .* of 256 KB$/m);
  expect((await replay(MEDIAN, ['--memory', '8MB'], 'memory: 256KB')).stderr).toMatch(/^memory: .* of 8 MB$/m);
});

test.each([
  ['lots', '8MB'],
  ['1KB', '64KB'],
])('--memory %s is a wrong call', async (size, hint) => {
  expect(await replay(MEDIAN, ['--memory', size])).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(hint),
  });
});
