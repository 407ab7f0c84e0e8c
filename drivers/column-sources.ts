import type { StreamSchema } from '../runtime/input/schema.js';
import { foldName } from '../runtime/names.js';
import type { Value } from '../runtime/values.js';
import type { Device } from './devices/device.js';
import type { ColumnSource } from './intake.js';

/** What an input says about its stream's columns, by column name. */
export interface ColumnSettings {
  readonly captures?: readonly string[] | undefined;
  readonly set?: Readonly<Record<string, Value>> | undefined;
  readonly fields?: Readonly<Record<string, string>> | undefined;
  readonly device?: Device | undefined;
}

/**
 * Decides where each column comes from. Constants and topic captures win over the payload, so that a sensor cannot
 * speak in another's name; a column that nothing mentions takes the field of its own name.
 */
export function columnSources(stream: StreamSchema, settings: ColumnSettings): ColumnSource[] {
  const { captures = [], set = {}, fields = {}, device } = settings;
  return stream.columns.map((column, index) => {
    const isThis = (name: string): boolean => foldName(name) === foldName(column.name);
    const constant = Object.keys(set).find(isThis);
    if (constant !== undefined) return { kind: 'constant', value: set[constant] };
    if (captures.some(isThis)) return { kind: 'capture', index: captures.findIndex(isThis) };
    const mapped = Object.keys(fields).find(isThis);
    if (mapped !== undefined) return { kind: 'field', name: fields[mapped] };
    if (index === stream.timeColumn && device?.offers.some(isThis) === false) return { kind: 'arrival' };
    return { kind: 'field', name: column.name };
  });
}
