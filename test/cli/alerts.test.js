import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ALERT_QUERIES } from '../support/alert-gateway.js';
import { hookServer } from '../support/hook-server.js';
import { eventually, folderWith, launchWeir, parseLines, ROOT, weir } from '../support/process.js';

function siteWith(outputs) {
  const config = `queries: q.sql\nhttp: 127.0.0.1:0\ninputs: [{ stream: R, http: true }]\noutputs: ${outputs}`;
  return folderWith({ 'weir.yaml': config, 'q.sql': ALERT_QUERIES });
}

async function run(folder) {
  const gateway = launchWeir(['run'], folder);
  await gateway.logged(/ready/);
  const [, url] = /API is listening at (\S+)/.exec(gateway.stderr);
  const post = (route, body) =>
    fetch(url + route, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
  return Object.assign(gateway, { url, post, alerts: (...args) => weir(['alerts', ...args, '--url', url], folder) });
}

test('notices, acknowledgements and silences outlive kill -9 and a webhook that is down', async () => {
  const hook = await hookServer();
  const folder = siteWith(`[{ webhook: { url: "${hook.url}/hunter2" } }]`);
  const first = await run(folder);
  hook.status = 503;
  await first.post('/api/inputs/R', [
    { sensor: 1, temp: 35 },
    { sensor: 2, temp: 35 },
    { sensor: 2, temp: 20 },
  ]);
  expect((await first.alerts('ack', 'warm', 'sensor=1', '--by', 'ann', '--note', 'on it')).status).toBe(0);
  await first.post('/api/alerts/silence', { alert: 'frozen', for: '2h' });
  await first.stop('SIGKILL');

  hook.status = 200;
  const second = await run(folder);
  const taken = () => hook.bodies().filter((_, index) => hook.requests[index].status === 200);
  await eventually(() =>
    expect(taken().map(({ op, row }) => `${op} ${row.sensor}`)).toEqual(['fire 1', 'fire 2', 'clear 2']),
  );
  const { id } = hook.bodies()[0];
  expect(hook.requests[0].headers['content-type']).toBe('application/json');
  const [listed, history] = await Promise.all([second.alerts(), second.alerts('history')]);
  expect(listed.stdout).toMatch(
    new RegExp(`^${id}  warm .* acknowledged by ann: on it\nsilence  frozen  until .* by api\n$`),
  );
  expect(history.stdout.match(/(?<=Z {2})\w+/g)).toEqual(['fire', 'fire', 'clear', 'ack', 'silence']);
  const stored = readdirSync(join(folder, 'data')).map((name) => readFileSync(join(folder, 'data', name), 'latin1'));
  expect([first.stderr, second.stderr, ...stored].join()).not.toContain('hunter2');
});

test('a test goes through the real outputs, says how each fared, and raises nothing', async () => {
  const hook = await hookServer([200, 400]);
  const folder = siteWith(`[{ from: warm, webhook: "${hook.url}" }, { from: warm, file: out.ndjson }]`);
  const gateway = await run(folder);
  expect(await gateway.alerts('test', 'warm', 'sensor=7')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^the webhook at \S+ delivered\n.*out.ndjson: delivered\n$/),
  });
  expect(hook.bodies()).toMatchObject([{ query: 'warm', op: 'fire', test: true, row: { sensor: 7, temp: null } }]);
  expect(parseLines(readFileSync(join(folder, 'out.ndjson'), 'utf8'))).toEqual(hook.bodies());

  const [refused, unheard, unknown] = await Promise.all(
    ['warm', 'frozen', 'wram'].map((name) => gateway.alerts('test', name)),
  );
  expect(refused).toMatchObject({ status: 1, stdout: expect.stringContaining('failed: it answered 400') });
  expect(unheard).toMatchObject({ status: 1, stderr: expect.stringContaining('has no output') });
  expect(unknown).toMatchObject({ status: 2, stderr: expect.stringContaining('did you mean warm?') });
  expect(await (await fetch(`${gateway.url}/api/alerts`)).json()).toEqual({ alerts: [], silences: [] });
  for (const body of [null, { alert: 'warm', fro: '1h' }, { alert: 'warm', for: 60 }, { key: [1], for: '1h' }])
    expect(await (await gateway.post('/api/alerts/silence', body)).json()).toMatchObject({ code: 'bad-request' });
});

test('the paging example speaks to ntfy, Slack and Alertmanager in their own shapes', async () => {
  const hook = await hookServer();
  const read = (name) => readFileSync(join(ROOT, 'examples/paging', name), 'utf8');
  const config = read('weir.yaml')
    .replace(/\$\{(\w+)_URL\}/g, `${hook.url}/$1`)
    .replace(/\$\{NTFY_TOPIC\}/, 'mine')
    .replace('group: 10s', 'group: 1s');
  const gateway = await run(
    folderWith({ 'weir.yaml': `${config}http: 127.0.0.1:0`, 'queries.sql': read('queries.sql') }),
  );
  await gateway.post('/api/inputs/Readings', { sensor: '<!here> "1"', temp: -4 });
  await gateway.post('/api/alerts/ack', { alert: 'thawing' });
  const sent = (path) =>
    hook.requests.flatMap((request) => (request.path === path ? [JSON.parse(request.body || '0')] : []));
  await eventually(() =>
    expect(['/NTFY', '/SLACK', '/ALERTMANAGER/api/v2/alerts', '/HEARTBEAT'].map((path) => sent(path).length)).toEqual([
      2, 2, 2, 1,
    ]),
  );

  const message = 'cold-store: thawing fired (critical)\nsensor=<!here> "1" temp=-4';
  expect(sent('/NTFY')[0]).toEqual({ topic: 'mine', message, tags: ['fire'], priority: 4 });
  expect(sent('/SLACK')[0]).toEqual({ text: message.replace('<!here>', '&lt;!here&gt;') });
  const [[fired], [cleared]] = sent('/ALERTMANAGER/api/v2/alerts');
  const labels = { alertname: 'thawing', instance: 'cold-store', key: 'sensor=<!here> "1"', severity: 'critical' };
  expect(fired).toMatchObject({ labels, endsAt: '2200-01-01T00:00:00Z' });
  expect(cleared).toMatchObject({ labels, endsAt: cleared.startsAt });
});
