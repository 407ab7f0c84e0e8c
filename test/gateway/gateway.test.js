/** A whole gateway on a virtual clock, with the test standing in for its transports. */
import { expect, test } from 'vitest';
import { startVirtualGateway } from '../support/virtual-gateway.js';

const FILES = {
  'weir.yaml': 'queries: q.sql\ninputs: [{ stream: R, mqtt: { url: "mqtt://user:secret@h", topic: "s/{sensor}" } }]',
  'q.sql': `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time;
    CREATE STREAM counts AS SELECT sensor, COUNT(*) AS n FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS] GROUP BY sensor;
    CREATE ALERT quiet BY sensor ON R SILENT FOR 30 SECONDS`,
};

async function start(startApi) {
  const rig = await startVirtualGateway(FILES, startApi && { startApi });
  rig.send = (fields, topic = 's/1') =>
    rig.events.onFrame(JSON.stringify({ temp: 1, time: rig.clock.wallMs, ...fields }), topic);
  return rig;
}

test('windows close and silence is noticed when nothing more arrives', async () => {
  const { clock, send, lines } = await start();
  await clock.pass(1000);
  send({ sensor: 9 });
  send({});
  await clock.pass(11_000);
  expect(lines).toEqual([]);
  await clock.pass(1);
  expect(lines).toEqual(['10 insert 1 2']);
  await clock.pass(3_600_000);
  expect(lines).toEqual(['10 insert 1 2', '31 fire 1']);
});

test('bad input is counted by reason, and logged once a minute with a sample', async () => {
  const { clock, send, events, logs, lines, gateway } = await start();
  for (let second = 0; second < 100; second++) {
    events.onFrame('{"temp": \x1b[2J\nforged', 's/1');
    send({});
    send({ temp: 'warm' });
    send({ time: clock.wallMs - 5000 });
    await clock.pass(1000);
  }
  send({}, 's/x');
  send({ time: clock.wallMs + 1e9 });
  await gateway.stop();
  expect(logs.filter((line) => line.includes('as bad-json'))).toEqual([
    expect.stringContaining('From s/1: {"temp": \\u001b[2J\\u000aforged'),
    expect.stringContaining('59 more'),
  ]);
  expect(logs.at(-1)).toBe('R: 100 accepted, 100 late, 202 rejected (1 future, 100 bad-json, 101 bad-value)');
  expect(new Set(lines.map((line) => line.split(' ')[3]))).toEqual(new Set(['10']));
  expect(clock.timerCount).toBe(0);
});

test('a stop lets waiting readings close their windows', async () => {
  const { clock, send, lines, gateway } = await start();
  send({});
  await clock.pass(10_000);
  send({});
  await gateway.stop();
  expect(lines).toEqual(['10 insert 1 1']);
});

test('a stop does not run time on to a reading that is ahead of the clock', async () => {
  const { clock, send, lines, logs, gateway } = await start();
  send({});
  send({ time: clock.wallMs + 50_000 }, 's/2');
  await gateway.stop();
  expect(lines).toEqual([]);
  expect(logs).toContain('R: 1 reading ahead of the clock had not taken effect at the stop');
});

test('a link that keeps failing is logged once, without its password', async () => {
  const { events, logs } = await start();
  for (let attempt = 0; attempt < 5; attempt++) events.onStatus({ isUp: false, reason: 'refused' });
  events.onStatus({ isUp: true });
  expect(logs).toEqual([
    'the API is listening at here',
    'R from s/{sensor} on mqtt://h: refused; retrying',
    'R from s/{sensor} on mqtt://h: connected',
  ]);
});

test('it goes on without the API if the default port is taken', async () => {
  const { logs, send, clock, lines } = await start(() =>
    Promise.reject(Object.assign(new Error(), { code: 'EADDRINUSE' })),
  );
  expect(logs).toEqual([expect.stringMatching(/127.0.0.1:8780: another program is listening there; going on/)]);
  send({});
  await clock.pass(13_000);
  expect(lines).toEqual(['10 insert 1 1']);
});
