import { expect, test } from 'vitest';
import { Random } from '../../sim/random.ts';

test.each([
  ['normal', (random) => random.normal(5, 2), 5, 4],
  ['poisson', (random) => random.poisson(0.35), 0.35, 0.35],
  ['poisson', (random) => random.poisson(45), 45, 45],
])('%s draws have the mean and variance that they should', (_, draw, mean, variance) => {
  const random = new Random(7);
  const draws = Array.from({ length: 50_000 }, () => draw(random));
  const average = (values) => values.reduce((sum, value) => sum + value) / values.length;
  expect(average(draws) / mean).toBeCloseTo(1, 1);
  expect(average(draws.map((value) => (value - mean) ** 2)) / variance).toBeCloseTo(1, 1);
});
