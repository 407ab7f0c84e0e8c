/** Differences of bags. */

/** The items of `bag` that are left when each of `others` has cancelled one exactly like it. */
export function without(bag, others) {
  const counts = new Map();
  for (const key of others.map((other) => JSON.stringify(other))) counts.set(key, (counts.get(key) ?? 0) + 1);
  return bag.filter((item) => {
    const key = JSON.stringify(item);
    const count = counts.get(key) ?? 0;
    counts.set(key, count - 1);
    return count <= 0;
  });
}

/** What each bag has that the other lacks. Numbers get a tolerance, since rounding them could split a close pair. */
export function mismatch(expected, actual) {
  const unexpected = without(actual, expected);
  const missing = without(expected, actual).filter((item) => {
    const index = unexpected.findIndex((other) => isClose(item, other));
    if (index >= 0) unexpected.splice(index, 1);
    return index < 0;
  });
  return { missing, unexpected };
}

function isClose(left, right) {
  if (typeof left === 'number' && typeof right === 'number') {
    return Math.abs(left - right) <= 1e-9 * Math.max(1, Math.abs(left));
  }
  if (!(left instanceof Object && right instanceof Object)) return left === right;
  const keys = Object.keys(left);
  return String(keys) === String(Object.keys(right)) && keys.every((key) => isClose(left[key], right[key]));
}
