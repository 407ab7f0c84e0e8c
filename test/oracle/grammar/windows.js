/**
 * Windows, as their text and their meaning: `{ text, rangeMs, slideMs, delayMs }` for a window of time, and
 * `{ text, rows, step, partitionBy }` for one of rows.
 */

const RANGES_MS = [5, 1, 2, 3, 4, 6, 8, 10, 10, 12, 15, 15, 20, 20, 30];
const SLIDES_MS = [5, 1, 2, 3, 4, 6, 10, 12];
const DELAYS_MS = [1, 2, 3, 5, 10];

export const NO_WINDOW = { text: '', rangeMs: Infinity };

export function windowOver(choose, stream) {
  return choose.among(
    'window',
    [2, () => NO_WINDOW],
    [7, () => rangeWindow(choose)],
    [1, () => ({ text: '[NOW]', rangeMs: 1 })],
    [0.3, () => ({ text: '[RANGE UNBOUNDED]', rangeMs: Infinity })],
    [stream.allowsSlide && (stream.isBackdated ? 12 : 4), () => slideWindow(choose)],
    // The rows that a query makes in one instant come in no set order.
    [stream.isDeclared && 5, () => rowWindow(choose, stream)],
  );
}

function rangeWindow(choose) {
  const rangeMs = choose.pick(RANGES_MS);
  return delayed(choose, `RANGE ${rangeMs} MILLISECONDS`, { rangeMs });
}

export function slideWindow(choose) {
  const slideMs = choose.pick(SLIDES_MS);
  const rangeMs = choose.among('range', [1, () => slideMs], [2, () => choose.pick(RANGES_MS)]);
  const [range, slide] = [rangeMs, slideMs].map((ms) => `${ms} MILLISECONDS`);
  return choose.among(
    'slide',
    [5, () => delayed(choose, `RANGE ${range} SLIDE ${slide}`, { rangeMs, slideMs })],
    [1, () => ({ text: `[SIZE ${range} ADVANCE ${slide} TIME]`, rangeMs, slideMs })],
  );
}

function delayed(choose, text, window) {
  const delayMs = choose.maybe(0.2, () => choose.pick(DELAYS_MS));
  return { ...window, delayMs, text: delayMs === undefined ? `[${text}]` : `[${text} DELAY ${delayMs} MILLISECONDS]` };
}

function rowWindow(choose, stream) {
  const rows = choose.pick([1, 2, 3, 5]);
  const step = choose.maybe(0.4, () => choose.pick([2, 1, 3, 4]));
  const size = choose.among(
    'rows',
    [3, () => (step === undefined ? `ROWS ${rows}` : `ROWS ${rows} SLIDE ${step}`)],
    [1, () => `SIZE ${rows} ADVANCE ${step ?? 1} TUPLES`],
  );
  const partitionBy = choose.maybe(0.5, () => choose.pick([['k'], ['s'], ['k', 's'], ['x']]));
  if (partitionBy === undefined) return { text: `[${size}]`, rows, step };
  const by = `BY ${partitionBy.join(', ')}`;
  const text = choose.pick([`[PARTITION ${by} ${size}]`, `[${size} PARTITION ${by}]`, `[${size} PARTITIONS ${by}]`]);
  return {
    text,
    rows,
    step,
    partitionBy: partitionBy.map((key) => stream.columns.findIndex(({ name }) => name === key)),
  };
}
