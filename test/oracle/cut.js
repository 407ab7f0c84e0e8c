/** What a window holds, worked out afresh from its definition. */

/**
 * The rows in `window` at `nowMs`. A reading is `{ row, timeMs, isBackdated }`, and they come by time and then by
 * arrival. A backdated one was made by a SLIDE, and sums up the time before its boundary.
 */
export function cut(readings, window, nowMs) {
  const asOfMs = nowMs - (window.delayMs ?? 0);
  const arrived = readings.filter(({ timeMs }) => timeMs <= asOfMs);
  const held = window.rows === undefined ? byTime(arrived, window, asOfMs) : byCount(arrived, window);
  return held.map(({ row }) => row);
}

function byTime(readings, { rangeMs, slideMs }, nowMs) {
  if (slideMs === undefined) return readings.filter(({ timeMs }) => nowMs - rangeMs < timeMs);
  const boundaryMs = Math.floor(nowMs / slideMs) * slideMs;
  return readings.filter(({ timeMs, isBackdated }) => {
    const countedMs = isBackdated ? timeMs - 1 : timeMs;
    return boundaryMs - rangeMs <= countedMs && countedMs < boundaryMs;
  });
}

function byCount(readings, { rows, step = 1, partitionBy = [] }) {
  const partitions = new Map();
  for (const reading of readings) {
    const key = JSON.stringify(partitionBy.map((position) => reading.row[position]));
    partitions.set(key, [...(partitions.get(key) ?? []), reading]);
  }
  return [...partitions.values()].flatMap((partition) =>
    partition.slice(0, partition.length - (partition.length % step)).slice(-rows),
  );
}
