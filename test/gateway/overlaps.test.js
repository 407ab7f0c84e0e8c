import { expect, test } from 'vitest';
import { eventually, folderWith, freePort, launchWeir, mqttClient, parseLines } from '../support/process.js';

const QUERIES = ['A', 'B', 'C'].map(
  (name) => `CREATE STREAM ${name} (via TEXT, n INT); CREATE STREAM all${name} AS SELECT * FROM ${name};`,
);

test('overlapping filters give each stream a message once, through the narrowest', async () => {
  const port = await freePort();
  const config = `queries: q.sql
http: false
broker: ${port}
inputs:
  - { stream: A, mqtt: { topic: "#" }, set: { via: any } }
  - { stream: A, mqtt: { topic: "site/#" }, set: { via: site } }
  - { stream: A, mqtt: { topic: "site/gate-{via}" } }
  - { stream: A, mqtt: { topic: site/door, url: "mqtt://localhost:${port}" }, set: { via: door } }
  - { stream: A, mqtt: { topic: site/door }, set: { via: twin } }
  - { stream: B, mqtt: { topic: site/door }, set: { via: door } }
  - { stream: C, mqtt: { topic: site/door }, set: { via: left } }
  - { stream: C, mqtt: { topic: site/door }, set: { via: right }, fields: { n: m } }`;
  const gateway = launchWeir(['run'], folderWith({ 'q.sql': QUERIES.join(''), 'weir.yaml': config }));
  await gateway.logged(/ready/);
  const { publish } = await mqttClient(`mqtt://127.0.0.1:${port}`);
  for (const [n, topic] of ['site/door', 'site/gate-7', 'site/roof', 'sites/x'].entries())
    await publish(topic, JSON.stringify({ n, m: 9 }));
  const rows = () => parseLines(gateway.stdout).map(({ query, row }) => `${query} ${row.via} ${row.n}`);
  const expected = ['A 7 1', 'A any 3', 'A door 0', 'A site 2', 'B door 0', 'C left 0', 'C right 9'];
  await eventually(() => expect(rows().sort()).toEqual(expected.map((row) => `all${row}`)));
  await gateway.stop();
  expect(gateway.stderr).toContain('A: 4 accepted, 0 late, 0 rejected');
});
