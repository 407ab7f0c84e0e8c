import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FileOutput } from '../../../drivers/files/file-output.ts';
import { folderWith } from '../../support/process.js';

function open(bytesMax) {
  const path = join(folderWith(), 'new', 'out.ndjson');
  const output = new FileOutput({ path, bytesMax });
  const write = (n) => output.append(Buffer.from(`{"n":${n}}\n`), output.mark(), false);
  return { path, output, write };
}

test('a full file is set aside, and only one old one is kept', () => {
  const { path, write } = open(16);
  [1, 2, 3, 4, 5].forEach(write);
  expect([readFileSync(`${path}.1`, 'utf8'), readFileSync(path, 'utf8')]).toEqual(['{"n":3}\n{"n":4}\n', '{"n":5}\n']);
});
