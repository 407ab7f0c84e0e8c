import type { ColumnType } from '../../runtime/values.js';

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
