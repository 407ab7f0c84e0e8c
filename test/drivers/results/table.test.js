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
