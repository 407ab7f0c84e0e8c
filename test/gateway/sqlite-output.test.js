import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SqliteOutput } from '../../gateway/sqlite-output.ts';
import { Database } from '../../gateway/store/database.ts';
import { compile } from '../../runtime/index.ts';
import { folderWith } from '../support/process.js';

const { queries } = compile(`CREATE STREAM R (n INT, tag TEXT, ok BOOLEAN, time TIMESTAMP);
  CREATE STREAM copy AS SELECT * FROM R`);

function opened(path = join(folderWith(), 'out.db'), settings = {}) {
  const lost = [];
  const events = { onLost: (count) => lost.push(count) };
  const output = new SqliteOutput(
    { path, bytesMax: 2 ** 30, writer: 'w', ...settings },
    queries,
    events,
    () => queries,
  );
  onTestFinished(() => output.close());
  const append = (results, mark = output.mark(), isRepeat = false) => {
    const lines = results.map((result) => `${JSON.stringify({ query: 'copy', time: 5, op: 'insert', ...result })}\n`);
    output.append(Buffer.from(lines.join('')), mark, isRepeat);
    return mark;
  };
  const select = (sql) => {
    const reader = new Database(path, { isReadOnly: true });
    onTestFinished(() => reader.close());
    return reader.all(sql);
  };
  return { path, output, lost, append, select };
}

test('a result is a row with typed columns, and what else it says is JSON', () => {
  const { append, select } = opened();
  expect(select('SELECT * FROM copy')).toEqual([]);
  append([{ row: { n: 1, tag: '0042', ok: true, time: 1_700_000_000_000 }, partial: true }]);
  expect(select('SELECT *, typeof(n) AS type FROM copy')).toEqual([
    {
      ...{ n: 1, tag: '0042', ok: 1, time: 1_700_000_000_000, type: 'integer' },
      ...{ weir_query: 'copy', weir_time: 5, weir_op: 'insert', weir_about: '{"partial":true}' },
    },
  ]);
});

test('a write that is made again after a crash is there once, whether or not it had been', () => {
  const first = opened();
  const done = first.append([{ row: { n: 1 } }]);
  const undone = first.output.mark();
  const { append, select } = opened(first.path);
  append([{ row: { n: 1 } }], done, true);
  append([{ row: { n: 2 } }], undone, true);
  expect(select('SELECT n FROM copy')).toEqual([{ n: 1 }, { n: 2 }]);
});

test('names and values stay text, and new columns are added', () => {
  const { append, select } = opened(undefined, { table: 'a"; DROP TABLE weir_writes; --' });
  append([{ row: { 'AVG("x")': "');--\0!", weir_op: 3, TAG: ['a'] } }]);
  expect(select('SELECT * FROM "a""; DROP TABLE weir_writes; --"')).toMatchObject([
    { 'AVG("x")': "');--\uFFFD!", 'row.weir_op': 3, tag: '["a"]', weir_op: 'insert' },
  ]);
});

test('it keeps to its size by deleting the oldest, and counts them', async () => {
  const { path, output, append, select, lost } = opened(undefined, { bytesMax: 64 * 1024 });
  for (let write = 0; write < 20; write++)
    append(Array.from({ length: 50 }, (_, index) => ({ row: { n: 50 * write + index, tag: 'x'.repeat(200) } })));
  const [{ first, last }] = select('SELECT MIN(n) AS first, MAX(n) AS last FROM copy');
  expect([first, last]).toEqual([lost.reduce((total, count) => total + count), 999]);
  await output.close();
  expect(statSync(path).size).toBeLessThan(96 * 1024);
});

test('a file that is deleted is made again, and one that is no database is refused', () => {
  const { path, append, select } = opened();
  append([{ row: { n: 1 } }]);
  for (const suffix of ['', '-wal', '-shm']) rmSync(path + suffix);
  append([{ row: { n: 2 } }]);
  expect(select('SELECT n FROM copy')).toEqual([{ n: 2 }]);
  expect(() => opened(join(folderWith({ 'notes.txt': 'my notes\n'.repeat(100) }), 'notes.txt'))).toThrow(
    /not a database/,
  );
});
