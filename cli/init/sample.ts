import { COLUMNS_MAX, type ColumnType } from '../../runtime/values.js';

/** Some readings, before anything is known of their types. */
export interface Sample {
  /** Each field's values, by its name. CSV gives only text. */
  readonly fields: ReadonlyMap<string, readonly unknown[]>;
  /** The keys that an input needs in order to read more like them. */
  readonly decoding: { readonly format?: string; readonly settings?: Readonly<Record<string, string>> };
}

export interface SampledColumn {
  readonly name: string;
  readonly type: ColumnType;
  readonly values: readonly unknown[];
}

export type Note = (message: string) => void;

/** A line that cannot be read says nothing of the types. */
export const IGNORE_FAULTS = { reject: () => {} };

/** One more than there can be columns, so that the excess is noticed. */
export function gatherFields(pairs: readonly (readonly [string, unknown])[]): Sample['fields'] {
  const fields = new Map<string, unknown[]>();
  for (const [name, value] of pairs)
    if (!fields.get(name)?.push(value) && fields.size <= COLUMNS_MAX) fields.set(name, [value]);
  return fields;
}
