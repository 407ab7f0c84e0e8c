import { expect, test } from 'vitest';
import { readCbor } from '../../../../drivers/formats/cbor-reader.ts';
import { Malformed } from '../../../../drivers/formats/malformed.ts';
import { encodeCbor } from '../../../../drivers/results/cbor.ts';
import { countValues, decodeColumn, encodeColumn } from '../../../../gateway/tree/partials/columns.ts';
import { Random } from '../../../../sim/random.ts';

/** Returns a maker of like values. */
function drawShape(random, depth) {
  const below = (limit) => Math.floor(random.uniform() * limit);
  const scalars = [
    () => 7,
    () => below(4000) / 100,
    () => (below(4) === 0 ? null : below(9) - 4),
    () => (below(99) - 49) * 2 ** -48,
    () => random.normal(0, 1) * 10 ** (below(600) - 300),
    () => 1_700_000_000_000 + below(2 ** 33),
    () => ['a', '', true, null, Buffer.of(below(3))][below(5)],
  ];
  if (depth === 0 || below(3) === 0) return scalars[below(scalars.length)];
  const [one, other] = [0, 1].map(() => drawShape(random, depth - 1));
  return [
    () => [one(), other()],
    () => new Array(2).fill(one()),
    () => Array.from({ length: below(4) }, one),
    () => ({ b: one(), a: other() }),
    () => (below(2) === 0 ? { a: one() } : { b: other() }),
  ][below(5)];
}

test('any values come back exactly, within the count that is given for them', () => {
  const random = new Random(1);
  for (let run = 0; run < 500; run++) {
    const values = Array.from({ length: run % 7 }, drawShape(random, 3));
    const column = readCbor(encodeCbor(encodeColumn(values)));
    expect(decodeColumn(column, values.length, countValues(values))).toEqual(values);
  }
});

test('the order of a map makes no difference', () => {
  const column = encodeColumn([1, 2].map((step) => ({ c: `x${step}`, b: `y${step}`, a: `x${step}` })));
  expect(decodeColumn(Object.fromEntries(Object.entries(column).reverse()), 2, 100)).toEqual([
    { a: 'x1', b: 'y1', c: 'x1' },
    { a: 'x2', b: 'y2', c: 'x2' },
  ]);
});

test.each([
  ['a length beyond the limit', 0, 2 ** 40],
  ['lists that claim to be long', [4, 2 ** 40, 0], 2],
  ['many fields that are each within the limit', [3, ...new Array(20).fill(0)], 100],
  ['a negative length', [4, -1, 0], 2],
  ['too few values', [0, 1], 2],
  ['a repeat of nothing', [2, 0], 2],
  ['a divisor of 0', [1, 0, 0, 1], 2],
  ['a difference that is not whole', [1, 1, 0, [1, 0.5]], 2],
  ['an unknown form', [9], 2],
  ['endless nesting', new Array(20).fill().reduce((inner) => [3, inner], 0), 2],
])('%s is malformed', (_, column, length) => {
  expect(() => decodeColumn(column, length, 1000)).toThrow(Malformed);
});
