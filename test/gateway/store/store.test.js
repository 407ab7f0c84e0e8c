import { expect, onTestFinished, test } from 'vitest';
import { CommitSchedule } from '../../../gateway/store/schedule.ts';
import { Store } from '../../../gateway/store/store.ts';
import { folderWith } from '../../support/process.js';
import { VirtualClock } from '../../support/virtual-clock.js';

function open(folder, clock = new VirtualClock()) {
  const store = new Store({ folder, quotaBytes: 2 ** 30, commitMs: 1000 }, { clock, log() {}, wake() {} });
  onTestFinished(() => store.isOnDisk && store.close());
  return store;
}

const add = (store, id, bytes = 10) => store.run('INSERT INTO journal VALUES (?, ?)', id, Buffer.alloc(bytes));
const idsIn = (store) => store.all('SELECT id FROM journal ORDER BY id').map(({ id }) => id);

test('a transaction that finds the disk full is finished in memory, and all goes back once there is room', async () => {
  const [folder, clock] = [folderWith(), new VirtualClock()];
  const store = open(folder, clock);
  const old = Array.from({ length: 40 }, (_, index) => index + 1);
  for (const id of old) add(store, id, 150_000);
  store.commit();
  // SQLite's own limit fails a write just as a full disk does, and holds only for this connection.
  store.get('PRAGMA max_page_count = 1');
  let moveCount = 0;
  store.onMoved.add(() => moveCount++);
  store.run('DELETE FROM journal WHERE id = 40');
  add(store, 41, 400_000);
  store.commit();
  expect([store.fault, moveCount, idsIn(store)]).toEqual([
    expect.stringMatching(/full/),
    1,
    [...old.slice(24, 39), 41],
  ]);
  expect(store.quotaFor('outbox')).toBe(8 * 2 ** 20);

  await clock.pass(store.dueMs);
  store.commit();
  expect([store.fault, moveCount, idsIn(store)]).toEqual([undefined, 2, [...old.slice(0, 39), 41]]);
});

test('a wrong statement is an error, and no fault of the disk', () => {
  const store = open(folderWith());
  add(store, 1);
  expect(() => add(store, 1)).toThrow(/UNIQUE/);
  expect([store.isOnDisk, idsIn(store)]).toEqual([true, [1]]);
});

test('results are committed at once while that is rare, and once a period when it is not', () => {
  const schedule = new CommitSchedule(1000);
  const commits = [];
  for (let nowMs = 0; nowMs <= 4000; nowMs += 10) {
    schedule.want('soon', nowMs);
    if (schedule.dueMs > nowMs) continue;
    commits.push(nowMs);
    schedule.noteCommit(nowMs);
  }
  expect(commits).toEqual([0, 10, 20, 30, 40, 1000, 2000, 3000, 4000]);
  schedule.want('now', 4001);
  expect(schedule.dueMs).toBe(4001);
});
