import { expect, test } from 'vitest';
import { loadSetup } from '../../gateway/config/load.ts';
import { describeTransport } from '../../gateway/config/setup.ts';
import { describeProblem } from '../../runtime/errors.ts';
import { problemOf } from '../support/engine.js';

function transportOf(keys) {
  const files = {
    'weir.yaml': `queries: q.sql\noutputs:\n  - { influx: ${keys} }`,
    'q.sql': 'CREATE STREAM R (sensor INT); CREATE STREAM copy AS SELECT * FROM R',
  };
  return loadSetup('weir.yaml', { readFile: (path) => files[path] }).outputs[0].transport;
}

test.each([
  ['"http://h:8428"', 'http://h:8428/write', undefined],
  ['{ url: "http://h/db/", database: a b, username: u, password: p }', 'http://h/db/write?db=a+b', 'Basic dTpw'],
  ['{ url: "https://h", org: o, bucket: b, token: t }', 'https://h/api/v2/write?org=o&bucket=b', 'Token t'],
  ['{ url: "http://h/api/v2/write?bucket=b&precision=s" }', 'http://h/api/v2/write?bucket=b', undefined],
  ['"http://h/write?db=a&u=me&p=hunter2"', 'http://h/write?db=a&u=me&p=hunter2', undefined],
])('%s writes to %s', (keys, url, authorization) => {
  const transport = transportOf(keys);
  expect([transport.url, transport.headers.authorization]).toEqual([url, authorization]);
  expect(describeTransport(transport)).toBe(`the database at ${new URL(url).origin}`);
});

test.each([
  ['{ url: "h:8086", token: hunter2 }', 'http://'],
  ['{ url: "http://h", token: hunter2, database: a, bucket: b }', 'keep database'],
  ['{ url: "http://h", token: hunter2, org: o }', 'add bucket'],
  ['{ url: "http://h", token: "hunter2\\n" }', 'one line'],
  ['{ url: "http://h", token: hunter2, username: u }', 'needs no user name'],
  ['{ url: "http://h", password: hunter2 }', 'add username'],
  ['{ url: "http://h/write?p=hunter2", tags: [sensr] }', 'did you mean sensor'],
  ['"http://h", format: cbor', 'has no format'],
])('the error for %s says what is wrong, and no secret', (keys, told) => {
  const text = describeProblem(problemOf(() => transportOf(keys)));
  expect(text).toContain(told);
  expect(text).not.toContain('hunter2');
});
