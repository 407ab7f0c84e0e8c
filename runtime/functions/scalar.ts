import type { ColumnType, Value } from '../values.js';

/** All `alike` operands of a call must have one type. A `zone` may be left out, and is then the program's. */
export type Parameter = 'number' | 'time' | 'text' | 'any' | 'alike' | 'zone';

/** A function of values. It must give the same result for the same values, since a row that leaves is computed again. */
export interface ScalarFunction {
  readonly parameters: readonly Parameter[];
  /** How many of the last parameters may be left out. */
  readonly optional?: number;
  /** Whether the last parameter may be repeated. */
  readonly repeats?: boolean;
  /** `first` is the type of the first operand. */
  readonly returns: ColumnType | 'first';
  /** Without this, NULL in gives NULL out, and `evaluate` never sees one. */
  readonly takesNull?: boolean;
  /** Whether it only rises, or only falls, along each operand, so that bounds on those give bounds on it. */
  readonly isMonotone?: boolean;
  /** For a function of a time: when its result can next change. Operands that are not constants are given as NULL. */
  nextChangeMs?(timeMs: number, constants: readonly Value[]): number;
  evaluate(...values: never[]): Value | undefined;
}

export type ScalarFunctions = Readonly<Record<string, ScalarFunction>>;
