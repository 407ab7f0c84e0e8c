/** Lists of periods, in order and apart. */
import type { Period } from '../../runtime/history/keeper.js';

/** Past this many, the two that are closest are joined, so that more is kept and never less. */
const PERIODS_MAX = 100;

export function joined(periods: readonly Period[]): Period[] {
  const all: Period[] = [];
  for (const period of periods.toSorted((first, second) => first.fromMs - second.fromMs)) {
    const last = all.at(-1);
    if (last === undefined || period.fromMs > last.throughMs + 1) all.push(period);
    else all[all.length - 1] = { fromMs: last.fromMs, throughMs: Math.max(last.throughMs, period.throughMs) };
  }
  return all;
}

export function withPeriod(periods: readonly Period[], added: Period): Period[] {
  const all = joined([...periods, added]);
  if (all.length <= PERIODS_MAX) return all;
  const gapsMs = all.slice(1).map(({ fromMs }, index) => fromMs - all[index].throughMs);
  const closest = gapsMs.indexOf(Math.min(...gapsMs));
  return all.toSpliced(closest, 2, { fromMs: all[closest].fromMs, throughMs: all[closest + 1].throughMs });
}

/** The parts of them that lie within another. */
export function clipped(periods: readonly Period[], within: Period): Period[] {
  return periods
    .map(({ fromMs, throughMs }) => ({
      fromMs: Math.max(fromMs, within.fromMs),
      throughMs: Math.min(throughMs, within.throughMs),
    }))
    .filter(({ fromMs, throughMs }) => fromMs <= throughMs);
}

export function overlaps(periods: readonly Period[], run: { firstMs: number; lastMs: number }): boolean {
  return periods.some(({ fromMs, throughMs }) => fromMs <= run.lastMs && throughMs >= run.firstMs);
}
