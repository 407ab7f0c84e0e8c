import { expect, test } from 'vitest';
import { BURST_MAX } from '../../../gateway/inputs/referrals.ts';
import { startSite, subscription } from './site.js';

const HOUR_MS = 3_600_000;
const QUERIES = `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time;
  CREATE STREAM counts AS SELECT COUNT(*) AS n FROM R [RANGE 10 MINUTES SLIDE 10 MINUTES]`;
const CONFIG = `inputs: [${subscription('R', 's/{sensor}')}]
outputs: [{ from: weir_late, file: a }, { from: [WEIR_REJECTED], file: b }, { file: c }]`;

test("a logger's upload of old readings is counted, and goes to the output that asks for it and no other", async () => {
  const { clock, publish, sent, gateway, logs } = await startSite(QUERIES, CONFIG);
  const startMs = clock.wallMs;
  publish('s/1', { temp: 20, time: startMs });
  for (const temp of [5, 6]) publish('s/2', { temp, time: startMs - 2 * HOUR_MS });
  await clock.pass(HOUR_MS / 6);
  const [late, rejected, all] = sent;
  expect(late.map(({ row }) => JSON.parse(row.reading))).toEqual(
    [5, 6].map((temp) => ({ sensor: 2, temp, time: startMs - 2 * HOUR_MS })),
  );
  expect(late[0]).toMatchObject({
    query: 'weir_late',
    op: 'insert',
    row: { stream: 'R', sensor: '2', reason: 'late', topic: 's/2', sample: expect.stringContaining('"temp":5') },
  });
  expect([rejected, all.map(({ query, row }) => [query, row.n])]).toEqual([[], [['counts', 1]]]);
  await gateway.stop();
  expect(logs).toContain('R: 1 accepted, 2 late, 0 rejected');
});

test('what is rejected goes out as text, with its reason', async () => {
  const { clock, publish, sent } = await startSite(QUERIES, CONFIG);
  publish('s/1', '{"temp":\u001b');
  publish('s/02', { temp: 'warm', time: clock.wallMs });
  publish('s/3', { temp: 1, time: clock.wallMs + HOUR_MS });
  await clock.pass(1);
  expect(sent[1].map(({ row }) => `${row.sensor} ${row.reason}`)).toEqual(['1 bad-json', '2 bad-value', '3 future']);
  expect(sent[1][0].row).toMatchObject({ sample: '{"temp":\\u001b', reading: null, skipped: 0 });
});

test('a flood is cut short, and the next result says by how much', async () => {
  const { clock, publish, sent } = await startSite(QUERIES, CONFIG);
  for (let count = 0; count < BURST_MAX + 50; count++) publish('s/1', '?');
  await clock.pass(1000);
  publish('s/1', '?');
  expect([sent[1].length, sent[1].at(-1).row.skipped]).toEqual([BURST_MAX + 1, 50]);
});

test('a misspelt name is mended', async () => {
  await expect(startSite(QUERIES, 'outputs: [{ from: weir_lat, file: a }]')).rejects.toMatchObject({
    hint: expect.stringContaining('weir_late'),
  });
});
