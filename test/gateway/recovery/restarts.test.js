import { describe, expect, test } from 'vitest';
import { Site } from '../../support/site.js';

const R = 'CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time LATENESS 1 SECOND;';
const MINUTES =
  'CREATE STREAM minutes AS SELECT sensor, COUNT(*), MAX(temp) FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor;';
const warm = (conditions) =>
  `CREATE ALERT warm BY sensor AS SELECT sensor, AVG(temp) AS mean FROM R [RANGE 1 HOUR] GROUP BY sensor ${conditions};`;

describe.each(['stop', 'cutPower'])('after a %s', (end) => {
  async function restart(site, downSeconds, sql = site.sql) {
    await site.pass(2);
    await site[end](downSeconds);
    site.sql = sql;
    await site.start();
  }

  test('a window has each reading once, and is partial for spanning the gap', async () => {
    const site = await new Site(R + MINUTES).start();
    for (const temp of [3, 9, 4]) {
      await site.send({ sensor: 1, temp });
      await restart(site, 5);
    }
    await site.send({ sensor: 1, temp: 1 });
    await site.pass(45);
    await restart(site, 0);
    await site.pass(60);
    expect(site.lines).toEqual(['60 minutes insert 1 4 9 partial']);
    expect(site.desk.status().store.gaps[0]).toMatchObject({ end: site.startMs + 7000, cause: 'downtime' });
  });

  test('a hold keeps its start, and a raised key its id', async () => {
    const site = await new Site(R + warm('FIRE WHEN mean > 30 FOR 10 MINUTES')).start();
    await site.send({ sensor: 1, temp: 40 });
    await site.pass(480);
    await restart(site, 20);
    await site.pass(130);
    await restart(site, 20);
    await site.send({ sensor: 1, temp: 0 });
    await site.pass(2);
    expect(site.lines).toEqual(['600 warm fire 1 40 partial', '654 warm clear 1 20 partial']);
    expect(site.results[1].id).toBe(site.results[0].id);
  });

  test('downtime is nobody’s silence, and has no empty windows', async () => {
    const site = await new Site(`${R} CREATE ALERT quiet BY sensor ON R SILENT FOR 2 MINUTES;
      CREATE STREAM total AS SELECT COUNT(*) FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE]`).start();
    await site.send({ sensor: 1 }, { sensor: 2 });
    await restart(site, 86_400);
    await site.send({ sensor: 1 });
    await site.pass(122);
    expect(site.lines.slice(1)).toEqual([
      '60 total insert 2 partial',
      '86460 total insert 1 partial',
      '86520 total insert 0',
      expect.stringMatching(/^8652[01].* quiet fire 2$/),
      '86522 quiet fire 1',
    ]);
  });

  test('the quiet before it counts toward silence and holds, and is no part of the gap', async () => {
    const site = await new Site(`${R + warm('FIRE WHEN mean > 30 FOR 30 SECONDS')}
      CREATE ALERT quiet BY sensor ON R SILENT FOR 30 SECONDS`).start();
    await site.send({ sensor: 1, temp: 40 });
    await site.pass(23);
    await restart(site, 1);
    const [{ start, end }] = site.desk.status().store.gaps;
    expect(end - start).toBeLessThanOrEqual(2000);
    await site.pass(9);
    expect(site.results.map(({ query, op }) => `${query} ${op}`)).toEqual(['warm fire', 'quiet fire']);
  });

  test.each(['', 'GROUP BY label'])('a backlog’s equal windows each give a result, and none follow: %s', async (by) => {
    const site = await new Site(`${R} CREATE TABLE T (id INT PRIMARY KEY, label TEXT); INSERT INTO T VALUES (1, 'a');
      CREATE STREAM tens AS SELECT COUNT(*) FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS] JOIN T ON id = sensor ${by}`).start();
    await restart(site, 3600);
    await site.send(...[5, 15, 25, 35, 3601].map((seconds) => ({ sensor: 1, time: site.startMs + seconds * 1000 })));
    await site.pass(11);
    const told = site.results.map(({ time, row }) => `${(time - site.startMs) / 1000} ${Object.values(row)}`);
    const zeros = by === '' ? ['0 0', '50 0'] : [];
    expect(told.sort()).toEqual(['10 1', '20 1', '30 1', '40 1', '3610 1', ...zeros].sort());
  });

  test('an edit to one query leaves the others their state, and the edited one starts afresh', async () => {
    const count = (name, where) => `CREATE VIEW ${name} AS SELECT COUNT(*) FROM R WHERE ${where};`;
    const site = await new Site(R + count('same', 'temp > 0') + count('edited', 'temp > 1')).start();
    await site.send({ temp: 5 }, { temp: 6 });
    await restart(site, 1, R + count('edited', 'temp > 2') + count('same', 'temp > 0'));
    await site.send({ temp: 7 });
    await site.pass(2);
    expect(site.lines.filter((line) => /^3 .*insert/.test(line)).sort()).toEqual([
      '3 edited insert 1',
      '3 same insert 3',
    ]);
  });

  test('new conditions keep an alert’s window and raised keys, and dropping it clears them', async () => {
    const site = await new Site(R + warm('FIRE WHEN mean > 30')).start();
    await site.send({ sensor: 1, temp: 40 }, { sensor: 2, temp: 25 });
    await restart(site, 1, R + warm('FIRE WHEN mean > 20 CLEAR WHEN mean < 10 SEVERITY critical'));
    await restart(site, 1, R + MINUTES);
    const told = site.results.map(({ op, row, severity, reason }) => [op, row.sensor, severity, reason]);
    expect(told).toEqual([
      ['fire', 1, 'warning', undefined],
      ['fire', 2, 'critical', undefined],
      ['clear', 1, 'critical', 'dropped'],
      ['clear', 2, 'critical', 'dropped'],
    ]);
    expect(site.results.map(({ id }) => id).slice(2)).toEqual(site.results.map(({ id }) => id).slice(0, 2));
  });

  test('columns come and go, and only the queries that use them notice', async () => {
    const site = await new Site(R + MINUTES + warm('FIRE WHEN mean > 30')).start();
    await site.send({ sensor: 1, temp: 40 });
    const sites = 'CREATE STREAM sites AS SELECT site FROM R;';
    await restart(site, 1, site.sql.replace('sensor INT', 'site TEXT, sensor INT') + sites);
    await site.send({ site: 'roof', sensor: 1, temp: 38 });
    await restart(site, 1, R + MINUTES + warm('FIRE WHEN mean > 30'));
    await site.send({ sensor: 1, temp: 0 });
    await site.pass(60);
    expect(site.lines).toEqual([
      '0 warm fire 1 40 partial',
      '3 sites insert roof',
      '6 warm clear 1 26 partial',
      '60 minutes insert 1 3 40 partial',
    ]);
  });

  test('what the API did stands, until the file’s own definition is edited', async () => {
    const table = "CREATE TABLE T (id INT PRIMARY KEY, label TEXT); INSERT INTO T VALUES (1, 'filed');";
    const copy = (name, column) => `CREATE STREAM ${name} AS SELECT ${column} FROM R;`;
    const site = await new Site(R + table + copy('a', 'sensor') + copy('b', 'sensor') + copy('c', 'sensor')).start();
    site.desk.execute(`UPDATE T SET label = 'edited'; DROP a; PAUSE c; CREATE OR REPLACE STREAM b AS SELECT temp FROM R;
      CREATE STREAM d AS SELECT label FROM R JOIN T ON id = sensor`);
    for (const sql of [site.sql, site.sql.replace(copy('b', 'sensor'), copy('b', '-temp'))]) {
      await restart(site, 1, sql);
      await site.send({ sensor: 1, temp: 20 });
    }
    await site.pass(2);
    expect(site.lines).toEqual(['3 b insert 20', '3 d insert edited', '6 b insert -20', '6 d insert edited']);
  });
});

test('a result is never told twice, wherever the power is cut', async () => {
  const site = await new Site(`${R} CREATE STREAM copy AS SELECT temp FROM R`, 'commit: 1ms').start();
  for (let temp = 0; temp < 12; temp++) {
    await site.send({ temp });
    await site.pass(0.15 * temp + 0.01);
    await site.pass(0.002);
    await site.cutPower(0.5);
    await site.start();
  }
  await site.pass(2);
  expect(site.results.map(({ row }) => row.temp)).toEqual([...Array(12).keys()]);
});
