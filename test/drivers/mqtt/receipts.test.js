import { expect, test, vi } from 'vitest';
import { Receipts } from '../../../drivers/mqtt/receipts.ts';

const message = (id, text, isResent = false, topic = 'a') => ({ id, topic, payload: Buffer.from(text), isResent });

/** `restart` gives receipts that know only what has been committed. */
function open(recalled = { summary: undefined, entries: [] }) {
  const logbook = { open: vi.fn(() => recalled) };
  const receipts = new Receipts(logbook);
  const [diarist] = logbook.open.mock.lastCall;
  return {
    receipts,
    commit: () => recalled.entries.push(...[diarist.entry()].filter(Boolean)),
    summarise: () => Object.assign(recalled, { summary: diarist.summary(), entries: [] }),
    restart: () => open({ ...recalled, entries: [...recalled.entries] }).receipts,
    recalled,
  };
}

test.each([
  ['sent again', message(1, '21', true), false],
  ['that reuses an id and a payload', message(1, '21'), true],
  ['that was sent before and never came', message(2, '21', true), true],
  ['with a used id and another payload', message(1, '22', true), true],
  ['with a used id and another topic', message(1, '21', true, 'b'), true],
])('a message %s', (_, next, isNew) => {
  const { receipts, commit, restart } = open();
  receipts.take(message(1, '21'));
  commit();
  expect([restart().take(next), receipts.take(next)]).toEqual([isNew, isNew]);
});

test('a restart knows what was committed, by summary or by entry, and nothing else', () => {
  const { receipts, commit, summarise, restart } = open();
  for (const [id, keep] of [[65_535, () => commit() && summarise()], [1, commit], [2]]) {
    receipts.take(message(id, '1'));
    keep?.();
  }
  const after = restart();
  expect([65_535, 1, 2].map((id) => after.take(message(id, '1', true)))).toEqual([false, false, true]);
});

test('a steady sensor is not taken for a duplicate when the ids come round, and costs four bytes a message', () => {
  const { receipts, commit, summarise, restart, recalled } = open();
  for (let id = 1; id <= 65_535; id++) {
    receipts.take(message(id, '1'));
    if (id % 100 === 0) commit();
  }
  expect(recalled.entries[0].length).toBeLessThanOrEqual(400);
  summarise();
  for (const each of [restart(), receipts])
    expect([40_000, 65_535, 1].map((id) => each.take(message(id, '1', true)))).toEqual([false, false, true]);
});

test("a new session's ids are not those of the last, also after a restart", () => {
  const { receipts, commit, restart } = open();
  for (const id of [1, 2]) receipts.take(message(id, '1'));
  commit();
  receipts.clear();
  receipts.take(message(1, '1'));
  commit();
  const after = restart();
  expect([1, 2].map((id) => after.take(message(id, '1', true)))).toEqual([false, true]);
});
