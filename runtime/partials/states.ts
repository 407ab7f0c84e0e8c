/** An aggregate's state, free of any engine's handles. */
import type { Aggregate } from '../aggregates/aggregate.js';
import type { TextPool } from '../state/text-pool.js';
import { isNull } from '../values.js';

/** A fixed state is the list of its fields, with null for NULL. JSON has no infinities, so those are spelt out. */
export function encodeState(aggregate: Aggregate, state: Float64Array, at: number, texts: TextPool): unknown {
  if (aggregate.encode !== undefined) return aggregate.encode(state, at);
  const fields: (number | string | null)[] = [];
  for (let field = 0; field < aggregate.width; field++) {
    const value = state[at + field];
    if (isNull(value)) fields.push(null);
    else if (aggregate.holdsText?.[field]) fields.push(texts.text(value));
    else fields.push(Number.isFinite(value) ? value : String(value));
  }
  return fields;
}

/** Folds in a later state that `encodeState` gave. Returns false if it is malformed. */
export function mergeEncodedState(
  aggregate: Aggregate,
  state: Float64Array,
  at: number,
  encoded: unknown,
  texts: TextPool,
): boolean {
  if (typeof encoded !== 'object' || encoded === null) return false;
  if (aggregate.mergeEncoded !== undefined)
    return aggregate.mergeEncoded(state, at, encoded as Record<string, unknown>);
  const fits = (value: unknown, field: number): boolean => {
    if (field < (aggregate.countFields ?? 0)) return Number.isSafeInteger(value) && (value as number) >= 0;
    if (value === null) return true;
    if (aggregate.holdsText?.[field]) return typeof value === 'string';
    return typeof value === 'number' || value === 'Infinity' || value === '-Infinity';
  };
  if (!Array.isArray(encoded) || encoded.length !== aggregate.width || !encoded.every(fits)) return false;
  const later = new Float64Array(aggregate.width);
  for (const [field, value] of encoded.entries())
    later[field] = value === null || aggregate.holdsText?.[field] ? texts.encode(value) : Number(value);
  aggregate.merge(state, at, later, 0);
  return true;
}
