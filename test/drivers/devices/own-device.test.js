import { expect, test } from 'vitest';
import { folderWith, parseLines, weir } from '../../support/process.js';

const FILES = {
  'q.sql': 'CREATE STREAM Loads (kg REAL); CREATE STREAM copy AS SELECT kg FROM Loads',
  'scale.mjs': `export default {
    offers: { kg: 'REAL' },
    framing: 'line',
    createDecoder: (records) => ({ decode: (line) => records.add({ kg: /([\\d.]+)kg/.exec(line)[1] }) }),
  }`,
  'other.mjs': 'export default 3',
  'loads.txt': 'ST,GS,12.5kg\nOVERLOAD\nST,GS,3kg\n',
};

const replay = (device) =>
  weir(['replay', 'q.sql', '--input', 'Loads=loads.txt', '--decode', `Loads=${device}`], folderWith(FILES));

test('a device in a file of its own decodes, and a frame on which it throws costs only itself', async () => {
  const { status, stdout, stderr } = await replay('./scale.mjs');
  expect([status, parseLines(stdout).map(({ row }) => row.kg)]).toEqual([0, [12.5, 3]]);
  expect(stderr).toContain('1 rejected (1 decoder-failed)');
});

test.each([
  ['./other.mjs', 'exports no device'],
  ['./absent.mjs', 'cannot load'],
])('%s is refused', async (device, message) => {
  expect(await replay(device)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
