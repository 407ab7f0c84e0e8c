import { fingerprint } from '../../runtime/fingerprint.js';
import type { Result } from '../../runtime/results.js';

/** Below this, pieces would be mostly wrapping. */
const TEXT_LENGTH_MIN = 64;
/** A part keeps the values of its row that are this short, since its topic may be made of them. */
const VALUE_LENGTH_MAX = 64;

/** Cuts a result's JSON into so many pieces, each a result of its own. Undefined if they would be too small to help. */
export function partsOf(result: Result, wantedCount: number): Result[] | undefined {
  const json = JSON.stringify(result);
  const characters = [...json];
  const length = Math.ceil(characters.length / wantedCount);
  if (length < TEXT_LENGTH_MIN) return undefined;
  const { query, time } = result;
  const short = Object.entries(result.row).filter(([, value]) => JSON.stringify(value).length <= VALUE_LENGTH_MAX);
  const [of, count] = [fingerprint([json]), Math.ceil(characters.length / length)];
  return Array.from({ length: count }, (_, index) => {
    const text = characters.slice(index * length, (index + 1) * length).join('');
    return {
      query,
      time,
      op: 'part',
      row: Object.fromEntries(short),
      part: { of: `${of}/${count}`, index, count, text },
    };
  });
}
