import { compileConditions } from '../expressions/evaluate.js';
import type { OperatorContext } from '../operators/operator.js';
import type { Matching, Plan } from '../planning/plan.js';
import { HEADER_WIDTH, offsetOfColumn } from '../rows.js';
import type { KeyOffsets } from '../state/key-table.js';
import { type Account, copyValues } from '../state/memory.js';
import { isNull } from '../values.js';

export const LEFT = 0;
export const RIGHT = 1;

/** Tries pairs of rows from two inputs against a plan's conditions. The keys are left to an index. */
export class Matcher {
  /** A header, the left row's columns, and the right row's. */
  readonly pair: Float64Array;
  readonly widths: readonly [number, number];
  /** For each side, the columns of the key and their offsets in a row. */
  readonly keyColumns: readonly [readonly number[], readonly number[]];
  readonly keys: readonly KeyOffsets[];
  readonly #strictRight: KeyOffsets;
  readonly #holds: (rows: Float64Array, at: number) => boolean;
  readonly #account: Account;

  constructor({ inputs, keys, conditions }: Plan & Matching, context: OperatorContext) {
    this.widths = [inputs[LEFT].names.length, inputs[RIGHT].names.length];
    this.pair = context.account.floats(HEADER_WIDTH + this.widths[LEFT] + this.widths[RIGHT] + 1);
    this.keyColumns = [keys.map(({ left }) => left), keys.map(({ right }) => right)];
    this.keys = this.keyColumns.map((columns) => columns.map(offsetOfColumn));
    this.#strictRight = keys.filter(({ matchesNull }) => !matchesNull).map(({ right }) => offsetOfColumn(right));
    this.#holds = compileConditions(conditions, context);
    this.#account = context.account;
  }

  /** Where the right row's columns are in `pair`. */
  get rightAt(): number {
    return HEADER_WIDTH + this.widths[LEFT];
  }

  /** A right row with NULL where `=` looks can match nothing, so it need not be kept. */
  canMatch(rightRows: Float64Array, at: number): boolean {
    for (const offset of this.#strictRight) if (isNull(rightRows[at + offset])) return false;
    return true;
  }

  /** Puts a row's columns, which start at `valuesAt`, on its side of the pair. */
  load(side: number, values: Float64Array, valuesAt: number): void {
    copyValues(this.pair, side === LEFT ? HEADER_WIDTH : this.rightAt, values, valuesAt, this.widths[side]);
  }

  /** Loads one side, and tries it against the other as that stands. */
  matches(side: number, values: Float64Array, valuesAt: number): boolean {
    this.#account.spend(1);
    this.load(side, values, valuesAt);
    return this.#holds(this.pair, 0);
  }
}
