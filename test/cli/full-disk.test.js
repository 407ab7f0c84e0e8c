/** A real write that fails: the shell limits the size of the files that the gateway may write. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, folderWith, launch, parseLines, ROOT } from '../support/process.js';

const FILES = {
  'weir.yaml':
    'queries: q.sql\nhttp: 127.0.0.1:0\ninputs: [{ stream: R, http: true }]\noutputs: [{ from: [hot], file: hot.ndjson }]',
  'q.sql': `CREATE STREAM R (sensor INT, temp REAL);
    CREATE ALERT hot BY sensor AS SELECT sensor, temp FROM R FIRE WHEN temp > 50;`,
};

async function start(folder, blocksMax) {
  const command = [`ulimit -f ${blocksMax}; exec "$@"`, 'sh', process.execPath, join(ROOT, 'dist/cli/main.js'), 'run'];
  const gateway = launch('sh', ['-c', ...command], { cwd: folder });
  await eventually(() => expect(gateway.stderr).toMatch(/is ready/));
  const url = `${gateway.stderr.match(/http:\/\/\S+/)}/api/inputs/R`;
  const post = async (readings) => (await fetch(url, { method: 'POST', body: JSON.stringify(readings) })).status;
  return Object.assign(gateway, { post });
}

test('a gateway whose disk fills keeps alerting, says so, and starts again from what it had stored', async () => {
  const folder = folderWith(FILES);
  const told = () => parseLines(readFileSync(join(folder, 'hot.ndjson'), 'utf8'));
  const first = await start(folder, 200);
  await first.post({ sensor: 1, temp: 60 });
  for (let count = 0; !first.stderr.includes('cannot be written') && count < 200; count++)
    expect(
      await first.post(Array.from({ length: 500 }, (_, index) => ({ sensor: 9, temp: Math.sin(count + index / 7) }))),
    ).toBe(200);
  expect(first.stderr).toMatch(/the store in .* cannot be written .*alerts go on/);
  await first.post({ sensor: 2, temp: 70 });
  await eventually(() => expect(told().map(({ row }) => row.sensor)).toEqual([1, 2]));
  first.child.kill('SIGKILL');
  await first.exited;

  const second = await start(folder, 'unlimited');
  await second.post({ sensor: 1, temp: 0 });
  await eventually(() =>
    expect(told()).toMatchObject([{ op: 'fire' }, { op: 'fire' }, { op: 'clear', id: told()[0].id }]),
  );
});
