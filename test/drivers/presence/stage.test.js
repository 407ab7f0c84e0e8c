/** Presence as a config or a replay asks for it. */
import { describe, expect, test } from 'vitest';
import { folderWith, parseLines, weir } from '../../support/process.js';
import { startVirtualGateway } from '../../support/virtual-gateway.js';

const QUERIES = `CREATE STREAM Moves (tag TEXT, zone TEXT, event TEXT, direction TEXT, time TIMESTAMP) TIME BY time;
  CREATE STREAM seen AS SELECT tag, zone, event, direction FROM Moves`;

function filesWith(presence, more = '') {
  const input = `{ stream: Moves, mqtt: { url: "mqtt://h", topic: "readers/{reader}" }, presence: ${presence}${more} }`;
  return { 'q.sql': QUERIES, 'weir.yaml': `queries: q.sql\ninputs: [${input}]` };
}

const DOOR = '{ zones: { dock1: [r1/1, r1/2] }, leaveAfter: 10s }';

describe('on a gateway', () => {
  async function start(presence = DOOR) {
    const rig = await startVirtualGateway(filesWith(presence));
    rig.read = (read, reader = 'r1') => rig.events.onFrame(JSON.stringify(read), `readers/${reader}`);
    rig.events.onStatus({ isUp: true });
    return rig;
  }

  test('a tag leaves on time with no further message', async () => {
    const { read, clock, lines } = await start();
    read({ tag: 'e2aa', antenna: 1 });
    await clock.pass(500);
    read({ tag: '0xE2AA', antenna: 2 });
    await clock.pass(60_000);
    expect(lines).toEqual(['1 insert E2AA dock1 arrive in', '10.5 insert E2AA dock1 leave in']);
  });

  test('no tag leaves while the broker is away, or at a stop', async () => {
    const { read, clock, lines, events, gateway } = await start();
    read({ tag: 'AA', antenna: 1 });
    await clock.pass(5000);
    events.onStatus({ isUp: false, reason: 'closed' });
    await clock.pass(600_000);
    events.onStatus({ isUp: true });
    await clock.pass(9000);
    await gateway.stop();
    expect(lines).toEqual(['1 insert AA dock1 arrive ']);
  });

  test.each([
    ['9 hours forward', [32_400], 32_400],
    ['back, and then right again', [-90, 90], 0],
  ])('a wall clock that is set %s makes no departure, and delays none', async (_, steps, seconds) => {
    const { read, clock, lines } = await start();
    read({ tag: 'AA', antenna: 1 });
    await clock.pass(5000);
    for (const step of steps) {
      clock.wallMs += step * 1000;
      read({ tag: 'AA', antenna: 1 });
    }
    await clock.pass(13_000);
    expect(lines).toEqual(['1 insert AA dock1 arrive ', `${seconds + 15} insert AA dock1 leave `]);
  });

  test('every read is accounted for', async () => {
    const { read, clock, logs, gateway } = await start('{ zones: { dock1: r1/1 }, minRssi: -70, maxTags: 1 }');
    for (const tag of ['AA', 'BB']) read({ tag, antenna: 1, rssi: -60 });
    read({ tag: 'CC', antenna: 1, rssi: -71 });
    read({ tag: 'CC', antenna: 3 });
    read({ tag: '', antenna: 1 });
    await clock.pass(5000);
    await gateway.stop();
    expect(logs).toContainEqual(expect.stringContaining('no zone lists the antenna r1/3'));
    expect(logs.at(-1)).toBe(
      'Moves: 1 accepted, 0 late, 2 rejected (1 no-zone, 1 no-tag), from 3 reads, 1 below minRssi, 1 tag forgotten at maxTags',
    );
  });

  test('a reader with no heartbeat earns a warning', async () => {
    const codes = async (presence) => (await start(presence)).setup.warnings.map(({ code }) => code);
    expect([await codes(DOOR), await codes('{ heartbeat: 30s }')]).toEqual([['no-heartbeat'], []]);
  });

  test.each([
    ['{ zones: { a: [r1/1], b: [r1/1] } }', /each antenna once/],
    ['{ leaveAfter: 90 }', /such as 90s/],
    ['{ leaveafter: 90s }', /leaveAfter/],
  ])('%s is refused', async (presence, hint) => {
    await expect(start(presence)).rejects.toMatchObject({ hint: expect.stringMatching(hint) });
  });
});

describe('in a replay', () => {
  const READS = 'time,reader,antenna,epc\n1000,r1,2,AA\n1400,r1,1,AA\n30000,r1,1,BB\n';
  const OPTIONS = ['presence.zones.dock1=[r1/1, r1/2]', 'presence.leaveAfter=10s', 'fields.tag=epc'].flatMap((pair) => [
    '--with',
    pair,
  ]);
  const EVENTS = ['2000 AA arrive out', '11400 AA leave out', '31000 BB arrive null', '40000 BB leave null'];

  async function replay(args) {
    const folder = folderWith({ ...filesWith(DOOR, ', fields: { tag: epc }'), 'reads.csv': READS });
    const { stdout, stderr, status } = await weir(['replay', ...args, '--input', 'Moves=reads.csv'], folder);
    expect(status, stderr).toBe(0);
    return parseLines(stdout).map(({ time, row }) => `${time} ${row.tag} ${row.event} ${row.direction}`);
  }

  test('options and a config give the same events, by the recorded times', async () => {
    expect(await Promise.all([replay(['q.sql', ...OPTIONS]), replay(['weir.yaml'])])).toEqual([EVENTS, EVENTS]);
  });

  test('a tag that is in view at --until has not left', async () => {
    expect(await replay(['weir.yaml', '--until', '35000'])).toEqual(EVENTS.slice(0, 3));
  });
});
