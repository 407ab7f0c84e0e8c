/**
 * How unlikely a count is, as the standard deviations of a normal distribution that leave the same tail. The familiar
 * (count - expected) / √expected will not do for an alarm: it puts 5 against 0.3 at 8.6, where the truth is 4.2.
 * Probabilities are held as logarithms, since a real source takes them far below the least double.
 */
import type { ScalarFunctions } from './scalar.js';

/** Sums take some √count terms. From here on a closed form is as good, to nine digits. */
const SUMMED_COUNT_MAX = 10_000;
const LOG_ROOT_TWO_PI = Math.log(2 * Math.PI) / 2;

/** From P(X ≥ count) for an excess, and from P(X ≤ count) for a shortfall. 0 where that tail holds half or more. */
function poissonSigma(written: number, expected: number): number | null {
  if (written < 0 || expected < 0) return null;
  const count = Math.round(written);
  if (count === expected) return 0;
  // Infinity would become NULL, and hush the alarm that has most reason to fire.
  const mean = Math.max(expected, Number.MIN_VALUE);
  const sign = Math.sign(count - expected);
  const size =
    count > SUMMED_COUNT_MAX
      ? sign * largeCountSigma(sign > 0 ? count : count + 1, mean)
      : sigmaOf(logTail(count, mean));
  return size > 0 ? sign * size : 0;
}

/** The tail that leads away from the mean. Its terms only shrink, so they are summed as shares of the first. */
function logTail(count: number, mean: number): number {
  const isExcess = count > mean;
  let sum = 0;
  for (let term = 1, step = 0; term > sum * Number.EPSILON; step++) {
    sum += term;
    term *= isExcess ? mean / (count + step + 1) : (count - step) / mean;
  }
  return count * Math.log(mean) - mean - logFactorial(count) + Math.log(sum);
}

/** By Stirling's series, where that is exact. */
function logFactorial(n: number): number {
  if (n < 2) return 0;
  if (n < 30) return Math.log(n) + logFactorial(n - 1);
  return (n + 0.5) * Math.log(n) - n + LOG_ROOT_TWO_PI + 1 / (12 * n) - 1 / (360 * n ** 3) + 1 / (1260 * n ** 5);
}

/** For P(X ≥ count): the signed root of the likelihood ratio, with Barndorff-Nielsen's correction. */
function largeCountSigma(count: number, mean: number): number {
  const gap = (mean - count) / count;
  const logRatio = Math.abs(gap) < 0.5 ? Math.log1p(gap) : Math.log(mean) - Math.log(count);
  const root = Math.sign(gap) * Math.sqrt(2 * count * (gap - logRatio));
  // At the mean the correction is 0 / 0, so its limit stands in.
  const correction =
    Math.abs(gap) < 1e-6 ? 1 / (3 * Math.sqrt(count)) : Math.log((gap * Math.sqrt(count)) / root) / root;
  return -(root + correction);
}

/** Inverts the normal tail by Newton's method, which closes in from above since the tail's logarithm is concave. */
function sigmaOf(logProbability: number): number {
  if (logProbability >= -Math.LN2) return 0;
  let sigma = Math.SQRT2 * Math.sqrt(-logProbability);
  for (let step = Infinity; step > 1e-8; sigma -= step) {
    const ratio = millsRatio(sigma);
    step = (logProbability + (sigma / 2) * sigma + LOG_ROOT_TWO_PI - Math.log(ratio)) * ratio;
    if (step < sigma * Number.EPSILON) break;
  }
  return sigma;
}

/** The normal tail over the density: by a power series near the middle, and by Laplace's continued fraction beyond. */
function millsRatio(sigma: number): number {
  if (sigma < 3) {
    let sum = 0;
    for (let term = sigma, odd = 3; term > sum * Number.EPSILON; odd += 2) {
      sum += term;
      term *= sigma ** 2 / odd;
    }
    return Math.exp(sigma ** 2 / 2 + LOG_ROOT_TWO_PI) / 2 - sum;
  }
  let fraction = sigma;
  for (let depth = 40; depth > 0; depth--) fraction = sigma + depth / fraction;
  return 1 / fraction;
}

export const POISSON_FUNCTIONS: ScalarFunctions = {
  POISSON_SIGMA: { parameters: ['number', 'number'], returns: 'REAL', isMonotone: true, evaluate: poissonSigma },
};
