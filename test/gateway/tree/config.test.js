import { expect, test } from 'vitest';
import { loadSetup } from '../../../gateway/config/load.ts';
import { problemOf } from '../../support/engine.js';

const QUERIES = `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time;
  CREATE STREAM per_minute AS SELECT COUNT(*) AS n FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE];
  CREATE STREAM rolling AS SELECT AVG(temp) AS mean FROM R [ROWS 10]`;

function load(yaml) {
  const files = { 'weir.yaml': `queries: q.sql\n${yaml}`, 'q.sql': QUERIES };
  return loadSetup('weir.yaml', { environment: {}, readFile: (path) => files[path] });
}

const URL = 'url: "mqtt://127.0.0.1:1883"';
const uplink = (keys) => `name: north\nuplink: { ${URL}, ${keys} }\n`;
const children = (keys) => `name: north\nchildren: { ${URL}, ${keys} }\n`;

test.for([
  [`uplink: { ${URL}, to: hub }`, '{', /needs a name.*name: north/],
  [`name: north/1\nchildren: { ${URL}, names: [gate] }`, 'north/1', /cannot be part of a topic/],
  ['name: north\nuplink: { to: hub }', '{', /names no broker/],
  [uplink('queries: [per_minute]'), '{', /\bto\b/],
  [uplink('to: hub, querys: [per_minute]'), 'querys', /did you mean queries/],
  [uplink('to: "hub/#"'), '"hub/#"', /cannot be part of a topic/],
  [uplink('to: north'), 'north', /its own parent/],
  [uplink('to: hub, queries: per_minute'), 'per_minute', /as in \[per_minute\]/],
  [uplink('to: hub, queries: [per_minit]'), 'per_minit', /no query named per_minit.*per_minute/],
  [uplink('to: hub, queries: [R]'), 'R', /that is an input/],
  [uplink('to: hub, queries: [per_minute, PER_MINUTE]'), 'PER_MINUTE', /listed twice/],
  [uplink('to: hub, fallback: hub'), 'hub', /the parent already/],
  [uplink('to: hub, fallback: { to: spare, after: soon }'), 'soon', /30s/],
  [uplink('to: hub, password: secret'), '', /needs a user name/],
  [uplink('to: hub, ca: ca.pem'), '"mqtt:', /would not be encrypted/],
  [uplink('to: hub, messageMax: 100B'), '100B', /512B/],
  [`${uplink('to: hub')}children: { ${URL}, names: [hub] }`, 'hub', /both parent and child/],
  [`${uplink('to: hub')}children: { ${URL}, names: [a], queries: [per_minute] }`, '[per', /only the root/],
  [children('wait: 5s'), '{', /names/],
  [children('names: gate'), 'gate', /\[gate, roof\]/],
  [children('names: [gate, "+"]'), '"+"', /cannot be part of a topic/],
  [children('names: [gate, north]'), 'north', /its own child/],
  [children('names: [gate, gate]'), 'gate', /listed twice/],
  [children('names: [gate], wait: soon'), 'soon', /10s/],
])('refuses %j', ([yaml, pointedAt, said]) => {
  const { span, message, hint } = problemOf(() => load(yaml));
  expect(`${message}; ${hint}`).toMatch(said);
  expect(span.source.name).toBe('weir.yaml');
  expect(span.source.text.slice(span.start, span.start + pointedAt.length)).toBe(pointedAt);
});

test('a query that cannot split is refused with the reason', () => {
  expect(problemOf(() => load(uplink('to: hub, queries: [rolling]'))).message).toMatch(/rolling/);
});

test('a middle tier needs few keys', () => {
  const { tree } = load(
    `${uplink('to: hub, queries: [Per_Minute]')}children: { ${URL}, names: [gate, roof], wait: 2s }`,
  );
  expect(tree).toMatchObject({
    name: 'north',
    waitMs: 2000,
    horizonMs: 7 * 86_400_000,
    uplink: { parent: { name: 'hub' }, fallback: undefined, queries: ['per_minute'], acceptsQueries: false },
    children: { names: ['gate', 'roof'], silenceMs: 60_000, pushedPath: undefined },
  });
});

test("a fallback has the parent's credentials only on the parent's broker", () => {
  const brokerOf = (fallback) =>
    load(uplink(`to: hub, username: north, password: secret, fallback: ${fallback}`)).tree.uplink.fallback.broker;
  expect(brokerOf('spare')).toMatchObject({ url: 'mqtt://127.0.0.1:1883', username: 'north', password: 'secret' });
  expect(brokerOf('{ to: spare, url: "mqtt://127.0.0.1:1884" }')).toMatchObject({
    username: undefined,
    password: undefined,
  });
});
