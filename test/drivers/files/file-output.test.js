import { appendFileSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FileOutput } from '../../../drivers/files/file-output.ts';
import { folderWith } from '../../support/process.js';

const linesOf = (...numbers) => numbers.map((n) => `{"n":${n}}\n`).join('');
const read = (path) => readFileSync(path, 'utf8');

function open(bytesMax = 1000) {
  const path = join(folderWith(), 'new', 'out.ndjson');
  const output = new FileOutput({ path, bytesMax });
  const write = (...numbers) => output.append(Buffer.from(linesOf(...numbers)), output.mark(), false);
  /** As a start does after a crash, and twice, since that start may crash too. */
  const repeat = (mark, ...numbers) => {
    for (const _ of [1, 2]) new FileOutput({ path, bytesMax }).append(Buffer.from(linesOf(...numbers)), mark, true);
  };
  return { path, output, write, repeat };
}

test('a full file is set aside, and only one old one is kept', () => {
  const { path, write } = open(16);
  for (const n of [1, 2, 3, 4, 5]) write(n);
  expect([read(`${path}.1`), read(path)]).toEqual([linesOf(3, 4), linesOf(5)]);
});

test.each([
  ['nothing', () => ''],
  ['zeros', (rest) => '\0'.repeat(rest.length)],
  ['a hole', (rest) => rest.replace(/^.{1,3}/s, (lost) => '\0'.repeat(lost.length))],
])('a write that was cut at any byte, with %s after, is finished', (_, restOf) => {
  const text = linesOf(1, 1, 2);
  for (let length = 0; length <= text.length; length++) {
    const { path, output, write, repeat } = open();
    write(1);
    const mark = output.mark();
    appendFileSync(path, text.slice(0, length) + restOf(text.slice(length)));
    repeat(mark, 1, 1, 2);
    expect(read(path)).toBe(linesOf(1, 1, 1, 2));
  }
});

test.each([undefined, 0, 3, 11, 24])(
  'so is one that was cut while it rotated, at byte %s of the new file',
  (length) => {
    const { path, output, write, repeat } = open(16);
    write(1, 2);
    const mark = output.mark();
    if (length !== undefined) renameSync(path, `${path}.1`);
    if (length > 0) writeFileSync(path, linesOf(3, 4, 5).slice(0, length));
    repeat(mark, 3, 4, 5);
    expect([read(`${path}.1`), read(path)]).toEqual([linesOf(1, 2), linesOf(3, 4, 5)]);
  },
);

test('a file that was moved after the crash is mended where it is, and one that was deleted starts again', () => {
  const { path, output, write, repeat } = open();
  write(1);
  const mark = output.mark();
  appendFileSync(path, `${linesOf(2)}{"n"`);
  renameSync(path, `${path}.old`);
  repeat(mark, 2, 3);
  expect([read(`${path}.old`), read(path)]).toEqual([linesOf(1, 2), linesOf(3)]);
  const later = output.mark();
  rmSync(path);
  repeat(later, 4, 5);
  expect(read(path)).toBe(linesOf(4, 5));
});

test.each([0, 4, 12, 16])('what another output put in the same file is kept, where ours got to byte %i', (length) => {
  const { path, output, write, repeat } = open();
  const mark = output.mark();
  write(7);
  appendFileSync(path, linesOf(1, 2).slice(0, length));
  repeat(mark, 1, 2);
  expect(read(path)).toBe(linesOf(7, 1, 2));
});

test("half a line of someone else's is left, and spoils none of ours", () => {
  const { path, output, repeat } = open();
  const mark = output.mark();
  appendFileSync(path, 'a note');
  repeat(mark, 1);
  expect(read(path)).toBe(`a note\n${linesOf(1)}`);
});
