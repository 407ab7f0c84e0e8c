import { expect, test } from 'vitest';
import { tableLines } from '../../../drivers/results/table.ts';

test('it marks a filled row, and follows queries as they are added', () => {
  let queries = [];
  const lineOf = tableLines(() => queries, false);
  const result = { query: 'q', time: 0, op: 'insert', row: { at: 0 }, filled: true };
  expect(lineOf(result)).toMatch(/ at=0 +\(filled\)\n$/);
  queries = [{ name: 'q', columns: [{ name: 'at', type: 'TIMESTAMP' }] }];
  expect(lineOf(result)).toContain('at=1970-01-01T00:00:00Z');
});

test('it tells a test from a real alert, and says why one was cleared', () => {
  const lineOf = tableLines(() => [], false);
  const notice = { query: 'q', time: 0, op: 'fire', row: {}, severity: 'critical' };
  expect(lineOf({ ...notice, test: true })).toContain('(test, critical)');
  expect(lineOf({ ...notice, op: 'clear', reason: 'forgotten' })).toContain('(forgotten)');
});

test('it says where a result is from, that gateways are missing from it, and that it is a revision', () => {
  const lineOf = tableLines(() => [], false);
  const result = { query: 'q', time: 0, op: 'insert', row: {} };
  const marks = (heard, revision) => ({ ...result, coverage: { heard, withData: heard, expected: 24 }, revision });
  expect(lineOf(marks(18, 2))).toContain('(18 of 24 gateways, revision 2)');
  expect(lineOf(marks(24, 1))).toBe(lineOf(result));
  expect(lineOf({ ...result, origin: 'gate' })).toContain('(from gate)');
});
