/** Decimal commas and thousands separators. */
import type { Field } from './decoder.js';

const POINT = 1;
const COMMA = 2;
const WHOLE = /^-?\d+$/;
const WITH_POINT = /^[+−-]?(?:\d*|[1-9]\d{0,2}([,'’\s])\d{3}(?:\1\d{3})*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const WITH_COMMA = /^[+−-]?(?:\d*|[1-9]\d{0,2}([.'’\s])\d{3}(?:\1\d{3})*)(?:,\d+)?(?:e[+-]?\d+)?$/i;

/** The decimal marks with which the cell is a number, as bits. */
function marksThatFit(cell: string): number {
  return (WITH_POINT.test(cell) ? POINT : 0) | (WITH_COMMA.test(cell) ? COMMA : 0);
}

function respell(cell: string, mark: number): string {
  return mark === COMMA ? cell.replace(/[.'’\s]/g, '').replace(',', '.') : cell.replace(/[,'’\s]/g, '');
}

/** A plain spelling that serves to tell whether the cell is a number at all, though it may not be the right one. */
export function roughNumber(cell: string): string {
  const marks = marksThatFit(cell);
  if (marks === 0) return cell;
  return respell(cell, marks === COMMA || (marks !== POINT && cell.includes('.')) ? COMMA : POINT);
}

/**
 * Respells the numbers of one input plainly. Most leave no doubt, but 1,234 and 1.234 are each a fraction or a thousand.
 * A setting decides those, or else the marks that other numbers have shown, first in the same column.
 */
export class NumberSpelling {
  #seenAnywhere = 0;
  #hasWarned = false;
  readonly #seenByField: number[] = [];
  readonly #given: number;
  readonly #fields: readonly Field[];
  readonly #warn: (message: string) => void;

  constructor(fields: readonly Field[], decimal: string | undefined, warn: (message: string) => void) {
    this.#fields = fields;
    this.#given = decimal === undefined ? 0 : decimal === ',' ? COMMA : POINT;
    this.#warn = warn;
  }

  /** Notes the decimal mark of a cell that shows one. */
  learn(cell: string, field: number): number {
    const marks = marksThatFit(cell);
    if (marks === POINT || marks === COMMA) {
      this.#seenByField[field] |= marks;
      this.#seenAnywhere |= marks;
    }
    return marks;
  }

  /** Undefined if the cell is ambiguous. One that is no number is left as it is. */
  plain(cell: string, field: number, hasSemicolons: boolean): string | undefined {
    if (WHOLE.test(cell)) return cell;
    const marks = this.learn(cell, field);
    if (marks === 0) return cell;
    if (marks !== (POINT | COMMA)) return respell(cell, marks);
    const mark = /[.,]/.test(cell) ? this.#given || this.#settle(cell, field, hasSemicolons) : POINT;
    return mark === undefined ? undefined : respell(cell, mark);
  }

  #settle(cell: string, field: number, hasSemicolons: boolean): number | undefined {
    const [own, other] = cell.includes('.') ? [POINT, COMMA] : [COMMA, POINT];
    const inColumn = this.#seenByField[field];
    if (inColumn === POINT || inColumn === COMMA) return inColumn;
    if (this.#seenAnywhere === own || (own === POINT && inColumn & POINT)) return own;
    // Semicolons are what spreadsheets fall back on where the comma is the decimal mark.
    const likely = this.#seenAnywhere || (hasSemicolons ? COMMA : POINT);
    if (likely === other && this.#fields[field].type === 'INT') return other;
    if (this.#seenAnywhere !== 0 || (own === COMMA && !hasSemicolons)) return undefined;
    if (hasSemicolons && !this.#hasWarned) {
      this.#hasWarned = true;
      this.#warn(
        `${cell} is read as a fraction; if it is over a thousand, ${toSetDecimal(other === COMMA ? 'comma' : 'point')}`,
      );
    }
    return own;
  }
}

export function toSetDecimal(mark: string): string {
  return `add --with settings.decimal=${mark} to a replay, or settings: { decimal: ${mark} } to the config`;
}
