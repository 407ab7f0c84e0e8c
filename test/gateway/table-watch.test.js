import { expect, test } from 'vitest';
import { TableWatch } from '../../gateway/table-watch.ts';
import { VirtualClock } from '../support/virtual-clock.js';

test('a version is taken only once it has stood for a poll, and through its reading', async () => {
  const clock = new VirtualClock();
  const taken = [];
  let version = 'first';
  const readTable = async () => {
    const batches = version;
    if (version === 'changes while read') version = 'last';
    return { batches, rowCount: 1, warnings: [] };
  };
  const watch = await TableWatch.open(
    { path: 'sites.csv', stream: { name: 'Sites' } },
    {
      clock,
      log() {},
      transports: { readTable, versionOfFile: async () => version },
      replace: (batches) => void taken.push(batches),
    },
  );
  for (version of ['a third', 'two thirds', 'changes while read']) await clock.pass(500);
  await clock.pass(10_000);
  await watch.close();
  expect([taken, clock.timerCount]).toEqual([['first', 'last'], 0]);
});
