import type { Result } from '../runtime/results.js';
import type { Row } from '../runtime/values.js';

/** A result on its way to an output. An alert's has these marks only where someone has asked for them. */
export interface Notice extends Result {
  /** It was sent by `weir alerts test`, and nothing is wrong. */
  test?: true;
  /** It has been sent before, and nobody has acknowledged it. */
  reminder?: true;
  /** It stands for `count` notices of one kind. The rest of it is the first of them, and `alerts` lists the first few. */
  group?: { count: number; alerts: { id: string | undefined; row: Row }[] };
}

/** Such as `sensor=3 site=north`. */
export function describeRow(row: Readonly<Record<string, unknown>>): string {
  return Object.entries(row)
    .map(([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join(' ');
}
