/** Readings as they are written to files: by column name, with times that people and `weir replay` can read. */

import { OWN_TIME_NAME } from '../../drivers/column-sources.js';
import type { Readings } from '../../runtime/history/block.js';
import { findByName, namesOf } from '../../runtime/names.js';
import type { Pools } from '../../runtime/pools.js';
import { COUNT, HEADER_WIDTH, TIME } from '../../runtime/rows.js';
import { formatTime } from '../../runtime/time.js';
import type { Column, Value } from '../../runtime/values.js';

/** A stream with no TIME BY gets a first field for each reading's time. */
export function fieldNames(columns: readonly Column[], timeBy: string | undefined): string[] {
  if (timeBy !== undefined && findByName(columns, timeBy) !== undefined) return namesOf(columns);
  const isTaken = findByName(columns, 'time') !== undefined || columns.some(({ type }) => type === 'TIMESTAMP');
  return [isTaken ? OWN_TIME_NAME : 'time', ...namesOf(columns)];
}

/** The values of those fields for each reading. An estimate is given without its bounds. */
export function* recordsOf({ columns, rows }: Readings, timeBy: string | undefined, pools: Pools): Generator<Value[]> {
  const hasOwnTime = fieldNames(columns, timeBy).length > columns.length;
  for (let at = 0; at < rows.length; at += HEADER_WIDTH + columns.length) {
    const values = columns.map(({ type }, index) => {
      const value = pools.texts.decode(pools.estimates.point(rows[at + HEADER_WIDTH + index]), type);
      return type === 'TIMESTAMP' && value !== null ? formatTime(value as number) : value;
    });
    if (hasOwnTime) values.unshift(formatTime(rows[at + TIME]));
    for (let copies = rows[at + COUNT]; copies > 0; copies--) yield values;
  }
}
