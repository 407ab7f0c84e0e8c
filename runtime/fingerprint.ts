import { omitSpan } from './expressions/expression.js';

/** Sixteen hex digits that depend on nothing but a value's content: two 32-bit multiplicative hashes, each fed the other. */
export function fingerprint(value: unknown): string {
  const text = JSON.stringify(value, omitSpan);
  let [high, low] = [0x243f6a88, 0x13198a2e];
  for (let index = 0; index < text.length + 2; index++) {
    high = Math.imul(high ^ (text.charCodeAt(index) || 0), 0x9e3779b1) + (low >>> 13);
    low = Math.imul(low ^ (high >>> 15) ^ high, 0x85ebca6b);
  }
  return [high, low].map((word) => (word >>> 0).toString(16).padStart(8, '0')).join('');
}
