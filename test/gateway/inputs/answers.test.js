/** A sender that has had its answer can forget its reading. */
import { expect, test } from 'vitest';
import { eventually, folderWith, launchWeir, mqttClient, parseLines } from '../../support/process.js';

const FILES = {
  'q.sql': 'CREATE STREAM R (n INT); CREATE STREAM total AS SELECT SUM(n) AS n FROM R',
  'weir.yaml': `queries: q.sql\nhttp: 0\nbroker: 0\ncommit: 1m
inputs: [{ stream: R, http: true }, { stream: R, mqtt: { topic: "s/+" } }]`,
};

const post = (log, body) => fetch(`${/http:\/\/\S+/.exec(log)[0]}/api/inputs/R`, { method: 'POST', body });
const publish = async (log, body) => (await mqttClient(/mqtt:\/\/\S+/.exec(log)[0])).publish('s/1', body);

test.each([
  ['a POST', post],
  ['a message to the embedded broker', publish],
])('a kill just after the answer to %s loses nothing', async (_, send) => {
  const folder = folderWith(FILES);
  const first = launchWeir(['run'], folder);
  await first.logged(/ready/);
  for (let count = 0; count < 10; count++) await send(first.stderr, '{"n":1}');
  await first.stop('SIGKILL');

  const second = launchWeir(['run'], folder);
  await second.logged(/ready/);
  await send(second.stderr, '{"n":100}');
  await eventually(() => expect(parseLines(second.stdout).at(-1)?.row.n).toBe(110));
});
