/** What the root gets from its tree. A stream's KEY and RATE speak for all gateways together, as they would for one engine. */
import type { GatheringSchema } from '../tree/gathered.js';
import { anyOf } from './domains.js';
import { ANY_RATE, distinctRows } from './flow.js';
import type { Size, Sizing } from './size.js';

const ORIGIN_LENGTH_MAX = 64;

/** What comes from a hidden source, given what one engine would make of all the readings. */
export function gatheredFlow({ columns, route }: GatheringSchema, pooled: Size): Size {
  const origin = { ...anyOf('TEXT', ORIGIN_LENGTH_MAX), count: route.kind === 'partials' ? 1 : Infinity };
  const domains = columns.map(({ type }, index) => pooled.domains[index] ?? (type === 'TEXT' ? origin : anyOf(type)));
  return { rows: pooled.rows, gains: pooled.gains, fanOut: 1, rowsEach: pooled.rowsEach, records: 0, domains };
}

/** An edition may come at any moment, and waits whole beside the one that it replaces. */
export function sizeEditions(input: Size): Sizing {
  const rows = input.rowsEach ?? input.rows;
  return { rows, gains: ANY_RATE, records: 2 * (input.rowsEach ?? distinctRows(input)) + 1 };
}
