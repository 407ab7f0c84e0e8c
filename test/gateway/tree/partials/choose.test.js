import { expect, test } from 'vitest';
import { choose } from '../../../../gateway/tree/partials/choose.ts';
import { Random } from '../../../../sim/random.ts';

const GATEWAYS = [...'abcdefg'];

function drawCandidates(random) {
  const candidates = Array.from({ length: 8 }, () => {
    const share = random.uniform() / 2;
    const names = GATEWAYS.filter(() => random.uniform() < share);
    const contributors = names.map((name) => ({ name, readings: Math.floor(random.uniform() * 5) }));
    return [names.join(), { name: names.join(), contributors }];
  });
  return [...new Map(candidates).values()].filter(({ name }) => name !== '');
}

/** Gateways count for more than any number of readings, and an overlap for nothing. */
function worthOf(candidates) {
  const all = candidates.flatMap(({ contributors }) => contributors);
  const isDisjoint = new Set(all.map(({ name }) => name)).size === all.length;
  return isDisjoint ? all.reduce((worth, { readings }) => worth + 1000 + readings, 0) : -1;
}

test('it finds the best of all the sets with no overlap, in whatever order they are given', () => {
  const random = new Random(1);
  for (let run = 0; run < 300; run++) {
    const candidates = drawCandidates(random);
    const subsets = [[]];
    for (const each of candidates) subsets.push(...subsets.map((set) => [...set, each]));
    expect(worthOf(choose(candidates))).toBe(Math.max(...subsets.map(worthOf)));
    expect(choose(candidates.toReversed())).toEqual(choose(candidates));
  }
});
