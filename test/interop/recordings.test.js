import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folderWith, parseLines, weir } from '../support/process.js';
import { recording } from './tools.js';

const HOUR_MS = 3_600_000;
const MACHINE = 'nab/machine_temperature_system_failure.csv';

function replayHourly(file, lateness) {
  const queries = `CREATE STREAM Machine (timestamp TIMESTAMP, value REAL) TIME BY timestamp ${lateness};
    CREATE STREAM hourly AS SELECT COUNT(*) AS n, AVG(value) AS mean, MIN(value) AS low, MAX(value) AS high
    FROM Machine [RANGE 1 HOUR SLIDE 1 HOUR] HAVING COUNT(*) > 0`;
  return weir(['replay', 'q.sql', '--input', `Machine=${file}`], folderWith({ 'q.sql': queries }));
}

test('hourly figures over a recording whose clock runs backwards equal a plain calculation', async (context) => {
  const file = recording(context, MACHINE);
  const hours = new Map();
  for (const line of readFileSync(file, 'utf8').trim().split('\n').slice(1)) {
    const endMs = Date.parse(`${line.slice(0, 13).replace(' ', 'T')}:00Z`) + HOUR_MS;
    hours.set(endMs, [...(hours.get(endMs) ?? []), Number(line.split(',')[1])]);
  }
  const expected = [...hours].map(([time, values]) => {
    const mean = expect.closeTo(values.reduce((sum, value) => sum + value) / values.length, 9);
    return [time, { n: values.length, mean, low: Math.min(...values), high: Math.max(...values) }];
  });
  const { stdout, stderr } = await replayHourly(file, 'LATENESS 1 HOUR');
  expect(parseLines(stdout).map(({ time, row }) => [time, row])).toEqual(expected);
  expect(stderr).toContain('22695 accepted, 0 late, 0 rejected');
});

test('with the default lateness, the rows that went backwards are reported', async (context) => {
  const { status, stdout, stderr } = await replayHourly(recording(context, MACHINE), '');
  expect(status).toBe(0);
  expect(stderr).toMatch(/csv:\d+: a reading of 2014-01-07T02:00:00Z is late by 55 min/);
  expect(stderr).toContain('22684 accepted, 11 late');
  expect(parseLines(stdout).reduce((total, { row }) => total + row.n, 0)).toBe(22_684);
});
