import { expect, test } from 'vitest';
import { Pacer } from '../../gateway/pacer.ts';
import { Batch, compile, Engine } from '../../runtime/index.ts';
import { VirtualClock } from '../support/virtual-clock.js';

const QUERIES = `CREATE STREAM R (temp REAL);
  CREATE STREAM mean AS SELECT AVG(costly(temp)) AS mean FROM R [RANGE 1 SECOND SLIDE 1 SECOND]`;

/** A pacer and a real engine, on a clock that moves by `costMs` for each reading that the query works on. */
function startRig(costMs) {
  const clock = new VirtualClock();
  const rig = { costMs, weights: [1], turnsMs: [], waitingMax: 0 };
  const spend = (ms) => {
    clock.monotonicMs += ms;
    clock.wallMs += ms;
  };
  const costly = { parameters: ['REAL'], returns: 'REAL', evaluate: (value) => spend(rig.costMs) ?? value };
  const engine = new Engine(compile(QUERIES, { functions: { costly } }), { onResult() {} });
  const pace = engine.pace.bind(engine);
  engine.pace = (asked) => {
    if (asked.keepOneIn !== rig.weights.at(-1)) rig.weights.push(asked.keepOneIn);
    pace(asked);
  };
  const pacer = new Pacer(engine, clock);
  const batch = new Batch(engine.schema('R'));
  const push = (count) => {
    for (let left = count; left > 0; left--) {
      batch.append([left], Math.floor(clock.wallMs));
      if (left > 1 && !batch.isFull) continue;
      pacer.time(() => engine.push(batch, clock.read()));
      batch.clear();
    }
  };
  /** Takes turns as a gateway does, while readings arrive at a steady rate. */
  const run = (seconds, perSecond) => {
    const startMs = clock.monotonicMs;
    for (let sent = 0; clock.monotonicMs < startMs + 1000 * seconds; spend(engine.isBehind ? 0.125 : 20)) {
      const due = Math.floor(((clock.monotonicMs - startMs) * perSecond) / 1000);
      const now = clock.read();
      push(due - sent);
      sent = due;
      pacer.work(clock.read(), rig.isCatchingUp);
      rig.turnsMs.push(clock.monotonicMs - now.monotonicMs);
      rig.waitingMax = Math.max(rig.waitingMax, engine.counts('R').waiting);
    }
  };
  return Object.assign(rig, { push, run, spend, counts: () => engine.counts('R') });
}

test('a load of nine tenths of capacity is never sampled', () => {
  const rig = startRig(1);
  rig.run(60, 900);
  expect([rig.weights, rig.counts().shed]).toEqual([[1], 0]);
});

test('a burst is worked off whole, however long that takes', () => {
  const rig = startRig(1);
  rig.push(10_000);
  rig.run(15, 100);
  expect([rig.weights, rig.counts().processed > 11_000]).toEqual([[1], true]);
});

test("a broker's backlog is not sampled, though it comes faster than it is worked off", () => {
  const rig = Object.assign(startRig(1), { isCatchingUp: true });
  rig.run(5, 3000);
  rig.run(1, 100);
  rig.isCatchingUp = false;
  rig.run(15, 100);
  expect([rig.weights, rig.counts().waiting]).toEqual([[1], 0]);
});

test('an overload shorter than its patience is not sampled', () => {
  const rig = startRig(1);
  rig.run(1.5, 5000);
  rig.run(10, 0);
  expect([rig.weights, rig.counts().waiting]).toEqual([[1], 0]);
});

test('a pause of the whole process is not taken for an overload', () => {
  const rig = startRig(1);
  rig.run(0.1, 2000);
  rig.spend(5000);
  rig.push(500);
  rig.run(5, 100);
  expect([rig.weights, rig.counts().waiting]).toEqual([[1], 0]);
});

test.each([0.01, 0.25, 2, 8])('at %d ms a reading, no turn over a backlog takes 50 ms', (costMs) => {
  const rig = startRig(costMs);
  rig.push(1000 / costMs);
  rig.run(3, 0);
  expect(Math.max(...rig.turnsMs)).toBeLessThan(50);
  expect(rig.counts().processed).toBe(1000 / costMs);
});

test('turns stay short when sampling ends, and each reading costs more again', () => {
  const rig = startRig(1);
  rig.run(20, 10_000);
  rig.run(60, 10);
  rig.push(2000);
  rig.run(3, 0);
  expect(rig.weights.at(-1)).toBe(1);
  expect(Math.max(...rig.turnsMs)).toBeLessThan(50);
});

test('ten times capacity is sampled just enough to catch up, and steadily', () => {
  const rig = startRig(1);
  rig.run(50, 10_000);
  expect([rig.weights, rig.counts().waiting < 1000]).toEqual([[1, 2, 4, 8, 16], true]);
});

test('a lasting overload is not tried at full weight again, and its backlog stays bounded', () => {
  const rig = startRig(4);
  rig.run(20, 2500);
  rig.waitingMax = 0;
  const settled = rig.weights.length;
  rig.run(300, 2500);
  expect(Math.min(...rig.weights.slice(settled - 1))).toBeGreaterThanOrEqual(8);
  expect(rig.weights.length - settled).toBeLessThanOrEqual(10);
  expect(rig.waitingMax).toBeLessThan(2500);
});

test('once the flood is over, it comes back to exact and stays there', () => {
  const rig = startRig(1);
  rig.run(20, 10_000);
  rig.run(30, 500);
  const { shed } = rig.counts();
  rig.run(90, 500);
  expect([rig.weights, rig.counts().shed]).toEqual([[1, 2, 4, 8, 16, 8, 4, 2, 1], shed]);
});
