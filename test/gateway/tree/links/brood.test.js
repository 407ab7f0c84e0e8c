import { decode } from 'cbor-x';
import { expect, test } from 'vitest';
import { encodeCbor } from '../../../../drivers/results/cbor.ts';
import { Random } from '../../../../sim/random.ts';
import { startLinks } from '../../../support/links.js';
import { BROKER } from '../../../support/tree.js';

const UP = 'weir-tree/hub/up/gate';

test('messages are laid out as the manual says, and an idle link costs two small ones a minute', async () => {
  const { gate, network, pass } = await startLinks();
  const seen = [];
  network.watch = ({ payload }) => void seen.push(payload);
  const [number, boot] = [expect.any(Number), gate.uplink.boot];
  await pass(60);
  expect(seen.map((payload) => decode(payload))).toEqual([
    [1, boot, number, []],
    [1, boot, number, number, []],
  ]);
  expect(seen[0].length).toBeLessThanOrEqual(13);
  gate.post({ n: 1 }, 'partials');
  await pass(1);
  expect(seen.slice(2).map((payload) => decode(payload))).toEqual([
    [1, boot, number, [[1, 2, encodeCbor({ n: 1 })]]],
    [1, boot, number, number, [1]],
  ]);
});

test.for([
  ['text', () => Buffer.from('hello'), 'garbage'],
  ['nothing', () => Buffer.alloc(0), 'garbage'],
  ['a list that claims four billion items', () => Buffer.from('9affffffff01', 'hex'), 'garbage'],
  ['a later version', () => encodeCbor([2, 'anything']), 'version'],
  ['an unknown lane', (boot) => encodeCbor([1, boot, null, [[1, 9, Buffer.from([1])]]]), 'garbage'],
  ['a body that is no CBOR', (boot) => encodeCbor([1, boot, null, [[1, 3, Buffer.from([0xff])]]]), 'garbage'],
  [
    'a message of a megabyte',
    (boot) => encodeCbor([1, boot, null, [[1, 3, encodeCbor('x'.repeat(2 ** 20))]]]),
    'too-long',
  ],
  ['a piece of terabytes', () => encodeCbor([1, Buffer.alloc(1000), 1, 0, 2 ** 31]), 'too-long'],
  ['a piece past the last', () => encodeCbor([1, Buffer.alloc(10), 1, 5, 2]), 'garbage'],
  ['a piece with a wrong check', () => encodeCbor([1, Buffer.alloc(10), 1, 0, 1]), 'garbage'],
])('%s is counted, and costs nothing else', async ([, payloadFor, reason]) => {
  const { gate, hub, network, pass } = await startLinks();
  network.publish('stranger', BROKER, UP, payloadFor(gate.uplink.boot));
  await pass(1);
  gate.post('sound');
  await pass(1);
  expect(hub.children.status().each[0].rejected).toEqual({ [reason]: 1 });
  expect(hub.logs.at(-1)).toMatch(/a message from gate is left out/);
  expect(hub.received).toEqual(['sound']);
});

test('a gateway that is not listed is neither heard nor answered', async () => {
  const { gate, hub, network, pass } = await startLinks();
  const topics = [];
  network.watch = ({ topic }) => void topics.push(topic);
  const message = encodeCbor([1, gate.uplink.boot, null, [[1, 3, encodeCbor('forged')]]]);
  network.publish('roof', BROKER, 'weir-tree/hub/up/roof', message);
  await pass(1);
  expect([hub.received, topics.length, hub.children.status().rejected]).toEqual([[], 1, { unlisted: 1 }]);
  expect(hub.logs.at(-1)).toMatch(/from roof is left out: it is not among the names under children/);
});

test('a child that gets no answer says once what to check, and then that it has one', async () => {
  const { gate, hub, pass } = await startLinks();
  const told = () => gate.logs.filter((line) => /answer/.test(line));
  await hub.crash();
  await pass(40);
  expect(told()).toEqual([]);
  await pass(300);
  await hub.start();
  await pass(1);
  expect(told()).toEqual([
    expect.stringMatching(/^hub does not answer; .* with gate among its children/),
    'hub answers',
  ]);
});

test('damaged copies of real messages stop neither end', async () => {
  const { gate, hub, network, pass } = await startLinks();
  const [random, seen] = [new Random(1), []];
  network.watch = (passage) => void seen.push(passage);
  gate.uplink.announce('note', 1);
  gate.post('before');
  await pass(1);
  network.watch = undefined;
  for (let round = 0; round < 2000; round++) {
    const { from, topic, payload } = seen[round % seen.length];
    const damaged = Buffer.from(payload);
    damaged[Math.floor(random.uniform() * damaged.length)] = random.uniform() * 256;
    network.publish(from, BROKER, topic, damaged);
  }
  await pass(60);
  gate.post('after');
  await pass(60);
  expect(hub.received.at(-1)).toBe('after');
  expect(gate.uplink.status()).toMatchObject({ outbox: { count: 0 }, rejected: { garbage: expect.any(Number) } });
});

test('a parcel on which a carrier throws is counted, and does not come for ever', async () => {
  const { gate, hub, pass } = await startLinks();
  hub.carriers[1].receive = (body) => body.no.such;
  gate.post(1, 'views');
  gate.post(2);
  await pass(10);
  expect([hub.received, gate.waitingCount]).toEqual([[2], 0]);
  expect(hub.children.status().each[0].rejected).toEqual({ fault: 1 });
});

test('requests and notes go down and notes go up, however large, and again after a restart', async () => {
  const { gate, hub, pass } = await startLinks();
  const [heard, large] = [{}, 'x'.repeat(100_000)];
  const listen = (link) => link.listen('key', (value, name) => Object.assign(heard, { [name]: value }));
  for (const link of [gate.uplink, hub.children]) listen(link);
  hub.children.announce('key', large);
  gate.uplink.announce('key', 'up');
  await pass(1);
  hub.children.ask('gate', 'views', { again: true });
  await pass(1);
  expect([heard, gate.calls.onRequest]).toEqual([{ hub: large, gate: 'up' }, [{ again: true }]]);
  heard.gate = undefined;
  await hub.crash();
  await hub.start();
  listen(hub.children);
  await pass(1);
  expect(heard).toEqual({ hub: undefined, gate: 'up' });
});

test('a child is silent after a minute unheard, and never for a few lost messages', async () => {
  const { gate, hub, network, pass } = await startLinks();
  const state = () => hub.children.states()[0];
  network.weather = { loss: 0.1 };
  for (let round = 0; round < 200; round++) {
    await pass(5);
    expect(state().isSilent).toBe(false);
  }
  await gate.crash();
  await pass(60);
  expect(state().isSilent).toBe(true);
});
