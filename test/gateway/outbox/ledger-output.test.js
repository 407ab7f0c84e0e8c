import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folderWith } from '../../support/process.js';
import { startVirtualGateway } from '../../support/virtual-gateway.js';

const FILES = {
  'weir.yaml': 'queries: q.sql\ninputs: [{ stream: R, mqtt: { url: "mqtt://h", topic: s } }]\noutputs: [{ file: out }]',
  'q.sql': 'CREATE STREAM R (n INT); CREATE STREAM copy AS SELECT * FROM R',
};

async function start(folder, onAppend = () => {}) {
  const writes = [];
  const ledger = {
    mark: () => ({ place: writes.length }),
    append(lines, { place }, isRepeat) {
      onAppend();
      writes.push([
        String(lines)
          .match(/"n":\d+/g)
          .join(),
        place,
        isRepeat,
      ]);
    },
    close: async () => {},
  };
  const rig = await startVirtualGateway(FILES, { openOutput: async () => ledger }, { folder });
  const send = async (...numbers) => {
    for (const n of numbers) rig.events.onFrame(JSON.stringify({ n }), 's');
    await rig.clock.pass(10);
  };
  return { ...rig, writes, send };
}

test('a write is in the store before it is made, and only the last is made again after a crash', async () => {
  const [folder, crashed] = [folderWith(), folderWith()];
  const first = await start(folder, () => cpSync(folder, crashed, { recursive: true }));
  await first.send(1);
  await first.send(2, 3);
  await first.gateway.stop();
  for (const [data, writes] of [
    [folder, []],
    [crashed, [['"n":2,"n":3', 1, true]]],
  ]) {
    const next = await start(data);
    await next.gateway.stop();
    expect(next.writes).toEqual(writes);
  }
});

test('a write that fails is counted, and the next is made', async () => {
  const faults = [new Error('the disk is full')];
  const { send, writes, logs, gateway } = await start(undefined, () => {
    if (faults.length > 0) throw faults.pop();
  });
  await send(1, 2);
  await send(3);
  await gateway.stop();
  expect(writes).toEqual([['"n":3', 0, false]]);
  expect(logs).toContainEqual(expect.stringContaining('lost 2 results: the disk is full'));
});
