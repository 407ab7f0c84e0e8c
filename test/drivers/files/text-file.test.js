import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { decodeTextStream } from '../../../drivers/files/text-file.ts';

const LINE = 'CPS, 0, CPM, 13, uSv/hr, 0.07, SLOW\r\n';
const readCapture = (bytes) => text(decodeTextStream(Readable.from([bytes])));

test.each(['00', '7800', 'fffe', 'feff', '1f8b'])('noise of %s before a capture costs no line', async (noise) => {
  expect(await readCapture(Buffer.concat([Buffer.from(noise, 'hex'), Buffer.from(LINE)]))).toContain(LINE);
});

test('a capture that a Windows shell has saved as UTF-16 is still read', async () => {
  expect(await readCapture(Buffer.from(`\uFEFF${LINE}`, 'utf16le'))).toBe(LINE);
});
