import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, folderWith, freePort, launch, launchWeir, parseLines, ROOT, weir } from '../support/process.js';

const FOLDER = join(ROOT, 'examples/fleet');

test.each(['hub', 'north', 'south'])(
  '%s.yaml is valid, and gives each query the tier that its comment says',
  async (name) => {
    const { status, stdout, stderr } = await weir(['check', `${name}.yaml`], FOLDER);
    expect([status, stderr]).toEqual([0, '']);
    const atRoot = [...stdout.matchAll(/^tier +(\w+): at the root/gm)].map(([, query]) => query);
    expect(atRoot).toEqual(['by_room', 'latest', 'warm_room', 'two_agree']);
  },
);

/** With a port that is free, no API, and windows of two seconds. */
async function quickCopy() {
  const port = await freePort();
  const adapted = (name) => {
    const text = readFileSync(join(FOLDER, name), 'utf8');
    if (!name.endsWith('.yaml')) return text.replaceAll('10 SECONDS', '2 SECONDS');
    return `${text.replace(':1883', `:${port}`).replace(/^http: .*\n/m, '')}http: false\n`;
  };
  const names = readdirSync(FOLDER).filter((name) => name !== 'data');
  return folderWith(Object.fromEntries(names.map((name) => [name, adapted(name)])));
}

test('the hub prints what the README says', { timeout: 120_000 }, async () => {
  const folder = await quickCopy();
  const readme = readFileSync(join(FOLDER, 'README.md'), 'utf8');
  const hub = launchWeir(['run', 'hub.yaml'], folder);
  await hub.logged(/ready/);
  for (const [, probes, config] of readme.matchAll(/^node (probes.js .*) \| weir run (.*)/gm)) {
    const leaf = launchWeir(['run', config], folder);
    await leaf.logged(/ready/);
    launch(process.execPath, probes.split(' '), { cwd: folder }).child.stdout.pipe(
      leaf.child.stdin.on('error', () => {}),
    );
  }
  const coverage = { heard: 2, withData: 2, expected: 2 };
  const wanted = [
    { query: 'by_room', row: { room: 'dairy', mean: 5, median: 5, sensors: 2 }, coverage },
    { query: 'by_room', row: { room: 'produce', mean: 18.5, median: 18.5, sensors: 2 }, coverage },
    { query: 'warm_room', op: 'fire', row: { room: 'produce' } },
    { query: 'two_agree', op: 'fire', row: { room: 'produce', warm: 2 } },
    { query: 'too_hot', op: 'fire', row: { sensor: 4 }, origin: 'south' },
  ];
  for (const { row, ...result } of wanted) {
    const like = expect.objectContaining({ ...result, row: expect.objectContaining(row) });
    await eventually(() => expect(parseLines(hub.stdout)).toContainEqual(like));
  }
});
