import Papa from 'papaparse';

const FORMULA = /^[=+\-@\t\r]/;

/** A line for each record. Text that a spreadsheet would run as a formula gets an apostrophe in front. */
export function csvText(records: readonly (readonly unknown[])[]): string {
  return records.length === 0 ? '' : `${Papa.unparse([...records], { escapeFormulae: FORMULA, newline: '\n' })}\n`;
}
