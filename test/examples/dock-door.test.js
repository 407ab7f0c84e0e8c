import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, ROOT, weir } from '../support/process.js';

const FOLDER = join(ROOT, 'examples/dock-door');
const READS = readFileSync(join(FOLDER, 'reads.txt'), 'utf8').split(/(?<=\n)/);

async function alertsFor(reads) {
  const { status, stdout, stderr } = await weir(['replay', 'weir.yaml', '--input', 'Moves=-'], FOLDER, reads.join(''));
  expect([status, stderr]).toEqual([0, expect.not.stringContaining('warning')]);
  return parseLines(stdout).filter(({ severity }) => severity !== undefined);
}

test('each fault in the capture fires its alert, and the good truck none', async () => {
  expect(await alertsFor(READS)).toMatchObject([
    { query: 'stray_part', op: 'fire', row: { epc: 'urn:epc:id:sgtin:0614141.900001.44', truck: 'T8' } },
    { query: 'missing_part', op: 'fire', row: { part: 'valve', truck: 'T8' } },
    { query: 'pallet_left', op: 'fire', time: Date.UTC(2025, 2, 3, 8, 30, 11) },
  ]);
});

test('a gate reader that dies with a truck in view does not make its parts missing', async () => {
  const isAfterCab = (line) =>
    line.startsWith('readers/gate') && line > 'readers/gate {"timestamp":"2025-03-03T08:00:01';
  const alerts = await alertsFor(READS.filter((line) => !isAfterCab(line)));
  expect(alerts.map(({ query }) => query)).toEqual(['pallet_left']);
});
