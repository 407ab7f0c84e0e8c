import { expect, test } from 'vitest';
import { UnmatchedKeys } from '../../drivers/unmatched.ts';

test('a flood of keys is counted in full, and warned of at a limited rate', () => {
  let nowMs = 0;
  const warnings = [];
  const unmatched = new UnmatchedKeys(
    () => nowMs,
    (message) => warnings.push(message),
  );
  const add = (tag) => unmatched.add({ query: 'hot', table: 'Sites', key: { tag } });
  for (let tag = 0; tag < 5000; tag++) add(tag);
  expect(warnings).toHaveLength(10);
  nowMs += 60_000;
  for (const tag of [0, 500, 500, 4000, 4000, 4000]) add(tag);
  expect(warnings.slice(10)).toEqual([expect.stringContaining('tag=500')]);
  expect(unmatched.describeTotals()).toEqual([
    expect.stringMatching(/^hot: 5,006 readings .*\(3 with tag=500, 2 with tag=0, .*4998 with other keys\)$/),
  ]);
  unmatched.keepOnly([]);
  expect(unmatched.describeTotals()).toEqual([]);
});
