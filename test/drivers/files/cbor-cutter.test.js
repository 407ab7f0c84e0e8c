import { expect, test } from 'vitest';
import { cborMessagesOf } from '../../../drivers/files/cbor-cutter.ts';
import { encodeCbor } from '../../../drivers/results/cbor.ts';

const MESSAGES = [{ temp: 21.5 }, [{ tag: 'abc' }, { tag: 'd' }], {}].map((value) => Buffer.from(encodeCbor(value)));

async function cut(chunks) {
  const found = [];
  for await (const frames of cborMessagesOf(chunks))
    found.push(...frames.map(({ frame, rejection }) => rejection?.reason ?? frame));
  return found;
}

test('the messages are the same wherever reads are split', async () => {
  const bytes = Buffer.concat(MESSAGES);
  for (let offset = 0; offset <= bytes.length; offset++)
    expect(await cut([bytes.subarray(0, offset), bytes.subarray(offset)])).toEqual(MESSAGES);
});

test('a message that never ends is given up at the size limit', async () => {
  function* endless() {
    yield Buffer.concat([MESSAGES[0], Buffer.from('7a7fffffff', 'hex')]);
    for (;;) yield Buffer.alloc(65_536);
  }
  expect(await cut(endless())).toEqual([MESSAGES[0], 'bad-cbor']);
});
