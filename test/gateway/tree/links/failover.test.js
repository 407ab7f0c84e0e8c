import { expect, test } from 'vitest';
import { startLinks } from '../../../support/links.js';
import { folderWith } from '../../../support/process.js';

const inUse = ({ uplink }) => uplink.status().parents.find(({ isInUse }) => isInUse).name;
const isElsewhere = ({ children }) => children.states()[0].isElsewhere;
const changes = ({ logs }) => logs.filter((line) => /takes over/.test(line)).length;

test.for([1, 30])('a child moves to its fallback after %i s, and back once its parent has lasted', async (after) => {
  const { gate, hub, spare, pass } = await startLinks({ fallback: { afterMs: after * 1000 } });
  await pass(5 * after);
  expect([inUse(gate), isElsewhere(hub), isElsewhere(spare)]).toEqual(['hub', false, true]);
  await hub.crash();
  gate.post('waiting');
  await pass(0.6 * after);
  expect(inUse(gate)).toBe('hub');
  await pass(0.6 * after);
  expect([inUse(gate), isElsewhere(spare), spare.received]).toEqual(['spare', false, ['waiting']]);

  await hub.start();
  await pass(0.9 * after);
  expect(inUse(gate)).toBe('spare');
  await pass(0.6 * after);
  gate.post('later');
  await pass(2);
  expect([inUse(gate), isElsewhere(spare), hub.received]).toEqual(['hub', true, ['later']]);
  expect(gate.calls.onNewParent).toHaveLength(2);
});

test('it moves when the parent can be heard but does not hear', async () => {
  const { gate, network, pass } = await startLinks({ fallback: { afterMs: 10_000 } });
  network.watch = ({ to }) => to !== 'hub';
  await pass(13);
  expect(inUse(gate)).toBe('spare');
});

test('it stays where it is when its own network fails, or when some messages are lost', async () => {
  const { gate, network, pass } = await startLinks({ fallback: { afterMs: 30_000 } });
  network.unplug('gate');
  await pass(300);
  network.plugIn('gate');
  network.weather = { loss: 0.1, delayMs: [1, 500] };
  await pass(1800);
  expect(changes(gate)).toBe(0);
});

test('a parent that keeps failing is trusted ever later', async () => {
  const { gate, network, pass } = await startLinks({ fallback: { afterMs: 2000 } });
  for (let round = 0; round < 20; round++) {
    network.partition('gate', 'hub');
    await pass(4);
    network.heal();
    await pass(6);
  }
  expect(changes(gate)).toBeLessThanOrEqual(5);
  await pass(40);
  expect(inUse(gate)).toBe('hub');
});

test('a child that restarts on its fallback does not wait for its parent first', async () => {
  const { gate, hub, spare, pass } = await startLinks({ fallback: { afterMs: 30_000 } });
  await hub.crash();
  await pass(40);
  await gate.crash();
  await gate.start();
  gate.post('soon');
  await pass(1);
  expect([spare.received, gate.calls.onNewParent.length]).toEqual([['soon'], 1]);
});

test('a new parent is owed all that the last had not passed on, and little more', async () => {
  const { gate, hub, clock, pass } = await startLinks({ fallback: { afterMs: 3000 } });
  hub.lagMs = 20_000;
  await pass(200);
  const passedMs = clock.wallMs - hub.lagMs;
  await hub.crash();
  await pass(5);
  expect(gate.calls.onNewParent[0]).toBeLessThanOrEqual(passedMs);
  expect(gate.calls.onNewParent[0]).toBeGreaterThan(passedMs - 25_000);
});

test('what was posted again is still owed if the next parent dies too', async () => {
  const { gate, hub, spare, pass } = await startLinks({ fallback: { afterMs: 3000 } });
  [hub.lagMs, spare.lagMs] = [20_000, 20_000];
  await pass(100);
  await hub.crash();
  await pass(15);
  await spare.crash();
  await hub.start();
  await pass(10);
  const [first, second] = gate.calls.onNewParent;
  expect(second).toBe(first);
});

test('a parent that has been wiped is a new one, and one that has restarted is not', async () => {
  const { gate, hub, pass } = await startLinks();
  await hub.crash();
  await hub.start();
  await pass(1);
  expect(gate.calls.onNewParent).toEqual([]);
  await hub.crash();
  hub.folder = folderWith();
  await hub.start();
  await pass(1);
  expect(gate.calls.onNewParent).toHaveLength(1);
});
