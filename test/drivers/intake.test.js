import { expect, test } from 'vitest';
import { chooseFormat, plainDecoding } from '../../drivers/decoding.ts';
import { Intake } from '../../drivers/intake.ts';
import { compile } from '../../runtime/index.ts';

test('a CSV header holds only for its own message', async () => {
  const [stream] = compile('CREATE STREAM R (tag TEXT, note TEXT)').streams;
  const [rejected, warnings] = [[], []];
  const intake = new Intake({
    decoding: plainDecoding(stream),
    format: await chooseFormat('csv').load(),
    arrivalMs: () => 0,
    onRejected: ({ reason }) => rejected.push(reason),
    onWarning: (message) => warnings.push(message),
  });
  for (const frame of ['note,tag\nb,a', 'c,d', 'note,tag', 'e;f', 'note,5']) intake.take({ frame, topic: 't' });
  expect(intake.batch.texts).toEqual(['a', 'b', 'c', 'd', 'e', 'f', 'note', '5']);
  expect([rejected, warnings.length]).toEqual([['bad-csv'], 1]);
});

test('a message of nothing but white space is counted', async () => {
  const [stream] = compile('CREATE STREAM R (temp REAL)').streams;
  const rejected = [];
  const intake = new Intake({
    decoding: plainDecoding(stream),
    format: await chooseFormat('csv').load(),
    onRejected: ({ reason }) => rejected.push(reason),
  });
  intake.take({ frame: ' \r\n', topic: 't' });
  expect(rejected).toEqual(['empty']);
});
