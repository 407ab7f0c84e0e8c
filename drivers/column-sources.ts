import type { StreamSchema } from '../runtime/input/schema.js';
import { foldName } from '../runtime/names.js';
import type { Value } from '../runtime/values.js';

/** Where one of a stream's columns gets its value. */
export type ColumnSource =
  | { readonly kind: 'field'; readonly name: string; readonly isOptional?: boolean }
  | { readonly kind: 'capture'; readonly index: number }
  | { readonly kind: 'constant'; readonly value: Value }
  /** The time of arrival, for a device that has no clock. */
  | { readonly kind: 'arrival' };

/** What an input says about its stream's columns, by column name. */
export interface ColumnSettings {
  readonly captures?: readonly string[] | undefined;
  readonly set?: Readonly<Record<string, Value>> | undefined;
  readonly fields?: Readonly<Record<string, string>> | undefined;
  /** The fields of a device. */
  readonly offers?: readonly string[] | undefined;
  /** That of a format which lays down where its time is. */
  readonly clock?: 'payload' | 'arrival' | undefined;
}

/** The field in which archives and exports give a reading's time, where `time` would be taken for one of its columns. */
export const OWN_TIME_NAME = 'weir_time';

/** What recordings and payloads usually call their time. */
export const TIME_NAMES: readonly string[] = ['time', 'timestamp'];

/**
 * Decides where each column comes from. Constants and topic captures win over the payload, so that a sensor cannot
 * speak in another's name; a column that nothing mentions takes the field of its own name.
 */
export function columnSources(stream: StreamSchema, settings: ColumnSettings): ColumnSource[] {
  const { captures = [], set = {}, fields = {}, offers, clock } = settings;
  return stream.columns.map((column, index) => {
    const isThis = (name: string): boolean => foldName(name) === foldName(column.name);
    const constant = Object.keys(set).find(isThis);
    if (constant !== undefined) return { kind: 'constant', value: set[constant] };
    if (captures.some(isThis)) return { kind: 'capture', index: captures.findIndex(isThis) };
    const mapped = Object.keys(fields).find(isThis);
    if (mapped !== undefined) return { kind: 'field', name: fields[mapped] };
    const isTime = index === stream.timeColumn || (column.type === 'TIMESTAMP' && TIME_NAMES.some(isThis));
    if (isTime && clock !== undefined)
      return clock === 'payload' ? { kind: 'field', name: 'time' } : { kind: 'arrival' };
    if (!isTime || offers === undefined || offers.some(isThis)) return { kind: 'field', name: column.name };
    return offers.includes('time') ? { kind: 'field', name: 'time' } : { kind: 'arrival' };
  });
}
