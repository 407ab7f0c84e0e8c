/** Each container runs in step with a plain model of it. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeyTable } from '../../../runtime/state/key-table.ts';
import { Account, ARRAY_BYTES } from '../../../runtime/state/memory.ts';
import { RowQueue } from '../../../runtime/state/row-queue.ts';
import { NONE, Slab } from '../../../runtime/state/slab.ts';
import { Timers } from '../../../runtime/state/timers.ts';

const settings = { seed: 2, numRuns: 100 };
const steps = (step) => fc.array(step, { maxLength: 400, size: 'max' });

test.each([1, 2])('a key table with keys of %i values finds what a Map finds', (width) => {
  const value = fc.oneof(fc.integer({ min: -20, max: 20 }), fc.constantFrom(Number.NaN, -0, 0.5, 2 ** 40, 2 ** 40 + 1));
  const offsets = [0, 1].slice(0, width);
  const agrees = (keys) => {
    const table = new KeyTable(new Account(), width, 1);
    const model = new Map();
    for (const key of keys) {
      const row = Float64Array.from(key);
      const record = table.find(row, 0, offsets);
      expect(record).toBe(model.get(String(key)) ?? NONE);
      if (record === NONE) model.set(String(key), table.insert(row, 0, offsets));
      else if (model.delete(String(key))) table.remove(record);
    }
    const listed = [];
    for (let record = table.first(); record !== NONE; record = table.after(record)) listed.push(record);
    expect(new Set(listed)).toEqual(new Set(model.values()));
  };
  fc.assert(fc.property(steps(fc.array(value, { minLength: width, maxLength: width })), agrees), settings);
});

test('timers come due by time, and then in the order set', () => {
  const agrees = (changes) => {
    const account = new Account();
    const slab = new Slab(account, 1);
    const records = Array.from({ length: 40 }, () => slab.allocate());
    const timers = new Timers(account, slab, 0);
    const model = new Map();
    for (const [index, dueMs] of changes) {
      model.delete(records[index]);
      if (dueMs === null) timers.cancel(records[index]);
      else timers.set(records[index], model.set(records[index], dueMs) && dueMs);
    }
    const taken = [];
    while (timers.earliestMs !== Infinity) taken.push([timers.earliestMs, timers.takeEarliest()].reverse());
    expect(taken).toEqual([...model].sort((left, right) => left[1] - right[1]));
  };
  fc.assert(fc.property(steps(fc.tuple(fc.nat(39), fc.option(fc.nat(9), { freq: 3 }))), agrees), settings);
});

test('a row queue gives back its rows in order, and its pages when drained', () => {
  const agrees = (counts) => {
    const account = new Account();
    const queue = new RowQueue(account, 2);
    const take = () => {
      if (queue.pageOf(queue.head)[queue.offsetOf(queue.head) + 1] !== 2 * queue.head + 1) throw new Error('wrong row');
      queue.drop(1);
    };
    for (const count of counts) {
      const rows = Float64Array.from({ length: 2 * Math.max(0, count) }, (_, index) => 2 * queue.tail + index);
      queue.append(rows, 0, rows.length);
      for (let taken = 0; taken < -count && queue.length > 0; taken++) take();
    }
    while (queue.length > 0) take();
    expect(account.bytes).toBeLessThanOrEqual(2 * (ARRAY_BYTES + 128 * 2 * 8));
  };
  fc.assert(fc.property(fc.array(fc.integer({ min: -300, max: 400 }), { maxLength: 30 }), agrees), settings);
});
