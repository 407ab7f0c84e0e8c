import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { FileOutput } from '../../../drivers/files/file-output.ts';
import { folderWith } from '../../support/process.js';

function open(bytesMax) {
  const path = join(folderWith(), 'new', 'out.ndjson');
  const lost = [];
  const output = new FileOutput({ path, bytesMax }, { onLost: (count) => lost.push(count) });
  const write = (n) => {
    output.write({ n });
    output.flush();
  };
  return { path, lost, write };
}

test('a full file is set aside, and only one old one is kept', () => {
  const { path, write } = open(16);
  [1, 2, 3, 4, 5].forEach(write);
  expect([readFileSync(`${path}.1`, 'utf8'), readFileSync(path, 'utf8')]).toEqual(['{"n":3}\n{"n":4}\n', '{"n":5}\n']);
});

test('a write that fails is counted, not thrown', () => {
  const { path, lost, write } = open(1000);
  rmSync(dirname(path), { recursive: true });
  write(1);
  expect(lost).toEqual([1]);
});
