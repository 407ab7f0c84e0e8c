import { expect, test } from 'vitest';
import { loadSetup } from '../../../gateway/config/load.ts';
import { describeProblem } from '../../../runtime/errors.ts';
import { problemOf } from '../../support/engine.js';

const QUERIES = `CREATE STREAM R (sensor INT, temp REAL);
  CREATE STREAM copy AS SELECT * FROM R;
  CREATE ALERT warm BY sensor AS SELECT * FROM R FIRE WHEN temp > 30;
  CREATE ALERT cold BY sensor AS SELECT * FROM R FIRE WHEN temp < 0`;

function load(outputs, more = '') {
  const config = `name: a/b\nqueries: q.sql\ninputs: [{ stream: R, http: true }]\n${more}\noutputs:\n${outputs.map((output) => `  - { ${output} }`).join('\n')}`;
  return loadSetup('weir.yaml', { readFile: (path) => (path === 'q.sql' ? QUERIES : config) });
}

const topicsOf = ({ beacons }) => beacons.map((each) => [each.statusTopic, each.activeTopic, each.outputs.length]);
const to = (keys = '') => `mqtt: { url: "mqtt://127.0.0.1:1", topic: "site/{query}"${keys} }`;
const [STATUS, ACTIVE] = ['weir-gateway/a%2Fb/status', 'weir-gateway/a%2Fb/alerts'];

test('an alert that no output takes is warned of', () => {
  const unheard = (outputs) =>
    load(outputs).warnings.flatMap(({ code, message }) => (code === 'unheard-alert' ? message : []));
  expect(unheard(['from: [copy, WARM], file: a'])).toEqual([expect.stringContaining('cold')]);
  expect(unheard([])).toHaveLength(2);
  expect(unheard(['file: a'])).toEqual([]);
});

test('outputs on one broker share one will and one active set', () => {
  expect(topicsOf(load(['copy', 'warm', 'cold'].map((query) => `from: ${query}, ${to()}`)))).toEqual([
    [STATUS, ACTIVE, 2],
  ]);
  expect(topicsOf(load([`from: copy, ${to()}`]))).toEqual([[STATUS, undefined, 0]]);
  expect(topicsOf(load(['mqtt: { topic: a }'], 'broker: 0'))).toEqual([[undefined, ACTIVE, 1]]);
});

test('each topic can be set, or turned off', () => {
  expect(topicsOf(load([to(', statusTopic: "up/{gateway}", activeTopic: false')]))).toEqual([
    ['up/a%2Fb', undefined, 0],
  ]);
  expect(topicsOf(load([to(', statusTopic: false, activeTopic: false')]))).toEqual([]);
});

test.each([
  ['webhook: { url: "ftp://h/hunter2" }', 'https://'],
  ['webhook: { url: "https://h/hooks/hunter2", method: GET }', 'POST'],
  ['webhook: { url: "https://u:hunter2%@h" }', '%25'],
  ['webhook: { url: "https://h", headers: { Authorization: "Bearer hunter2\\n" } }', 'cannot be sent as a header'],
  ['webhook: { url: "https://h", headers: { Content-Length: 1 } }', 'follows from the body'],
  ['webhook: { url: "https://h/hunter2", body: "{tmep}" }', 'did you mean temp?'],
  ['webhook: "https://h/hunter2", format: cbor', 'cannot be cbor'],
  ['from: copy, file: a, remind: 1h', 'only for outputs of alerts'],
  [`${to()}, latest: true, group: 5s`, 'remove group'],
  [to(', activeTopic: "a/{sensor}"'), 'only {gateway}'],
  [to(', activeTopic: a, statusTopic: a'), 'a topic each'],
])('the error for %s says what is wrong, and no secret', (output, told) => {
  const text = describeProblem(problemOf(() => load([output])));
  expect(text).toContain(told);
  expect(text).not.toContain('hunter2');
});
