import { expect, test } from 'vitest';
import { folderWith } from '../../support/process.js';
import { startWithUplink, Uplink } from '../../support/uplink.js';

const LATEST = [{ latest: true, topic: 's/{sensor}' }];

/** What each message put on its topic; null where it emptied it. */
const heard = ({ messages }) => messages.map(({ topic, results }) => [topic, results[0]?.row.temp ?? null]);

function site(sql) {
  const [uplink, folder] = [new Uplink(), folderWith()];
  uplink.set(true);
  return { uplink, start: (outputs = LATEST) => startWithUplink(uplink, sql, outputs, folder) };
}

test('after a restart, a topic is emptied when its newest row goes, and not when an older one does', async () => {
  const { uplink, start } = site('CREATE VIEW recent AS SELECT sensor, temp FROM R [RANGE 1 MINUTE]');
  const first = await start();
  for (const temp of [20, 21]) {
    first.send({ temp });
    await first.clock.pass(20_000);
  }
  await first.stop();
  const second = await start();
  await second.clock.pass(25_000);
  expect(heard(uplink).flat()).toEqual(['s/1', 20, 's/1', 21]);
  await second.clock.pass(20_000);
  expect(heard(uplink).slice(2)).toEqual([['s/1', null]]);
});

test('a row that left its window while the gateway was down does not empty the topic of one that is still there', async () => {
  const { uplink, start } = site('CREATE VIEW recent AS SELECT sensor, temp FROM R [RANGE 1 MINUTE]');
  const first = await start();
  for (const temp of [20, 21]) {
    first.send({ temp });
    await first.clock.pass(20_000);
  }
  await first.stop();
  await first.clock.pass(22_000);
  const second = await start();
  await second.clock.pass(5000);
  expect(heard(uplink).flat()).toEqual(['s/1', 20, 's/1', 21]);
  await second.clock.pass(20_000);
  expect(heard(uplink).slice(2)).toEqual([['s/1', null]]);
});

test('after a restart, the end of an old row leaves a new one that is just like it', async () => {
  const { uplink, start } = site('CREATE VIEW recent AS SELECT sensor, temp FROM R [RANGE 1 MINUTE]');
  const first = await start();
  first.send({ temp: 20 });
  await first.clock.pass(30_000);
  await first.stop();
  const second = await start();
  second.send({ temp: 20 });
  await second.clock.pass(45_000);
  expect(heard(uplink).flat()).toEqual(['s/1', 20, 's/1', 20, 's/1', 20]);
  await second.clock.pass(20_000);
  expect(heard(uplink).slice(3)).toEqual([['s/1', null]]);
});

test('a start sends the rows that a view has, for a broker that has lost them or never had them', async () => {
  const { uplink, start } = site('CREATE VIEW last AS SELECT sensor, temp FROM R [PARTITION BY sensor ROWS 1]');
  const first = await start([{ topic: 'other' }]);
  first.send({ temp: 20 });
  await first.clock.pass(2000);
  await first.stop();
  uplink.messages = [];
  await (await start()).clock.pass(2000);
  expect(uplink.messages).toMatchObject([
    { topic: 's/1', results: [{ query: 'last', op: 'insert', row: { temp: 20 } }] },
  ]);
});

test.each([
  'CREATE VIEW v AS SELECT 1 AS sensor, COUNT(*) AS temp FROM R [RANGE 1 MINUTE]',
  'CREATE TABLE T (sensor INT PRIMARY KEY, temp REAL); INSERT INTO T VALUES (1, 0); CREATE VIEW v AS SELECT * FROM T',
])('a first start sends a row once: %s', async (sql) => {
  const { uplink, start } = site(sql);
  await (await start()).clock.pass(3000);
  expect(heard(uplink)).toEqual([['s/1', 0]]);
});
