import fc from 'fast-check';
import { expect, test } from 'vitest';
import { POISSON_FUNCTIONS } from '../../../runtime/functions/poisson.ts';
import { timeline } from '../../support/engine.js';

const sigma = POISSON_FUNCTIONS.POISSON_SIGMA.evaluate;

// From mpmath 1.3 at 60 digits: the tail by hyp1f1 or gammainc, and then the root of erfc(z / √2) / 2 = tail.
test.each([
  [1, 0.001, 3.09038078692],
  [1, 0.32, 0.601207295594],
  [1, 0.9, 0],
  [2, 0.32, 1.7337269514],
  [5, 0.3, 4.16183472858],
  [10, 3.2, 2.91791749451],
  [29, 10, 4.8074163907],
  [30, 10, 5.02555057763],
  [43, 0.32, 18.2764293642],
  [2496, 19.2, 139.079361724],
  [3, 1e-300, 64.327834888],
  [0, 0.5, 0],
  [0, 1, -0.337474963764],
  [0, 20, -5.87920935649],
  [5, 20, -3.80150871178],
  [0, 5000, -99.9447481748],
  [1300, 1150, 4.32264103815],
  [10_000, 9700, 3.02719445227],
  [10_001, 9700, 3.03724518905],
  [10_001, 10_300, -2.95393829281],
  [20_000, 19_999, 0.00471415040436],
  [20_000, 20_001, -0.00235696651748],
  [20_000, 20_000.99, -0.00228625769349],
  [1_005_000, 1e6, 4.99550934876],
  [995_000, 1e6, -5.00350772954],
  [4_000_000, 20, 9468.29541441],
  [20_000, 1e6, -1342.94993861],
])('%d against %d is %d', (count, expected, known) => {
  expect(sigma(count, expected)).toBeCloseTo(known, 7);
});

test('no counts at all give the quantiles of the printed normal tables', () => {
  expect(sigma(0, -Math.log(0.025))).toBeCloseTo(-1.959964, 6);
  expect(sigma(0, -Math.log(1e-9))).toBeCloseTo(-5.997807, 6);
});

test('it is finite, has the sign of the excess, and never falls as the count rises', () => {
  const count = fc.oneof(fc.nat(50), fc.integer({ min: 9990, max: 10_010 }), fc.maxSafeNat());
  const near = fc.double({ min: 9990, max: 10_010, noNaN: true });
  const expected = fc.oneof(near, fc.nat(50), fc.double({ min: 0, max: Number.MAX_VALUE, noNaN: true }));
  const property = fc.property(count, expected, (count, expected) => {
    const found = sigma(count, expected);
    expect(Number.isFinite(found)).toBe(true);
    expect(Math.sign(found) * Math.sign(count - expected)).not.toBe(-1);
    expect(sigma(count + 1, expected)).toBeGreaterThanOrEqual(found - 1e-12 * Math.abs(found));
  });
  fc.assert(property, {
    seed: 4,
    numRuns: 3000,
    examples: [
      [20_000, Number.MAX_VALUE],
      [0, Number.MAX_VALUE],
    ],
  });
});

test.each([
  ['ROUND(POISSON_SIGMA(4.6, 0.3), 2)', '4.16'],
  ['ROUND(POISSON_SIGMA(1, 0), 2)', '38.47'],
  ['POISSON_SIGMA(0, 0)', '0'],
  ['POISSON_SIGMA(-1, 1)', 'null'],
  ['POISSON_SIGMA(1, -1)', 'null'],
  ['POISSON_SIGMA(1, temp)', 'null'],
])('%s is %s', (call, value) => {
  expect(timeline(`CREATE STREAM s AS SELECT ${call} FROM R`).at(1, {}).until(5).lines).toEqual([`1 insert ${value}`]);
});
