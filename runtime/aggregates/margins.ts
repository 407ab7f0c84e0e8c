/** How far below and above an aggregate's value the truth may lie, when its window is blurred or its rows are sampled. */
import { isNull } from '../values.js';
import type { Extent, SamplingNoise } from './evidence.js';

export type Margins = readonly [below: number, above: number];

/** A window that holds all of the `inner` rows, and any of the `edgeCount` more that make up the outer ones. */
export interface Blur {
  /** The aggregate of the inner rows, and of the outer. */
  readonly inner: number;
  readonly outer: number;
  readonly edgeCount: number;
  /** Of the outer rows. */
  readonly extent: Extent;
}

export interface Sampled extends SamplingNoise {
  readonly value: number;
  /** How many rows the value stands for, sampled or not. */
  readonly totalCount: number;
  /** The most that any row has stood for. */
  readonly weight: number;
}

/** Those of a quantile are in ranks. Where one is left out, nothing is known. */
export interface MarginRules {
  readonly blurred?: (blur: Blur) => Margins;
  readonly sampled?: (sampled: Sampled) => Margins;
}

export const SAMPLING_RISK = 0.01;
export const NO_IDEA: Margins = [Infinity, Infinity];

/** So many standard errors, and room for a few kept rows more or fewer, which matters where there are too few to look normal. */
function samplingMargin(variance: number, weight: number, rowEffect: number): number {
  return 2.7 * Math.sqrt(variance) + 4 * weight * rowEffect;
}

/** The outer rows may have the greater result, or the lesser, but never both. */
function betweenBoth({ inner, outer }: Blur): Margins {
  return [Math.max(0, outer - inner), Math.max(0, inner - outer)];
}

function evenly(margin: number): Margins {
  return [margin, margin];
}

export const COUNT_MARGINS: MarginRules = {
  blurred: betweenBoth,
  sampled({ value, varianceAbout, weight }) {
    const margin = Math.ceil(samplingMargin(varianceAbout(), weight, 1));
    return [Math.min(margin, value - Math.ceil(value / weight)), margin];
  },
};

export const DISTINCT_MARGINS: MarginRules = {
  blurred: ({ inner, outer }) => [outer - inner, 0],
  sampled: () => [0, Infinity],
};

export const SUM_MARGINS: MarginRules = {
  blurred({ inner, outer, edgeCount, extent: { least, greatest } }) {
    const edge = outer - (isNull(inner) ? 0 : inner);
    const gains = Math.min(edgeCount * Math.max(0, greatest), edge - edgeCount * Math.min(0, least));
    return [gains, gains - edge];
  },
  sampled: ({ varianceAbout, weight, least, greatest, count }) =>
    count === 0 ? NO_IDEA : evenly(samplingMargin(varianceAbout(0), weight, Math.max(-least, greatest))),
};

export const MEAN_MARGINS: MarginRules = {
  blurred({ outer, edgeCount, extent: { count, least, greatest } }) {
    const [below, above] = [outer - least, greatest - outer];
    const leverage = edgeCount / (count - edgeCount);
    return leverage < Infinity
      ? [Math.min(below, above * leverage), Math.min(above, below * leverage)]
      : [below, above];
  },
  sampled: ({ value, varianceAbout, weight, least, greatest, count, totalCount }) =>
    count === 0
      ? NO_IDEA
      : evenly(samplingMargin(varianceAbout(value), weight, Math.max(value - least, greatest - value)) / totalCount),
};

export function extremeMargins(sign: 1 | -1): MarginRules {
  const beyond: Margins = sign > 0 ? [0, Infinity] : [Infinity, 0];
  return {
    blurred: (blur) =>
      isNull(blur.inner) ? [blur.outer - blur.extent.least, blur.extent.greatest - blur.outer] : betweenBoth(blur),
    sampled: () => beyond,
  };
}

/** The squared distances from the mean only add up as rows are added. `power` is 1 for a variance and 1/2 for its root. */
export function spreadMargins(power: number): MarginRules {
  return {
    blurred({ inner, outer, edgeCount, extent: { count, least, greatest } }) {
      const shrink = (Math.max(0, count - edgeCount - 1) / (count - 1)) ** power;
      const most = Math.min(((greatest - least) ** 2 / 2) ** power, shrink > 0 ? outer / shrink : Infinity);
      return [outer - (isNull(inner) ? 0 : inner * shrink), most - outer];
    },
  };
}

export function quantileMargins(fraction: number): MarginRules {
  return {
    blurred: ({ edgeCount }) => [fraction * edgeCount, (1 - fraction) * edgeCount],
    sampled: ({ varianceAbout, weight }) =>
      evenly(samplingMargin(varianceAbout() * fraction * (1 - fraction), weight, 1)),
  };
}
