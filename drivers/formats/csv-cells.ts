/** Cuts one record of CSV into cells. */
import Papa from 'papaparse';
import { WHITESPACE } from './csv-settings.js';

/** The comma comes last, since `a;21,5` splits at it too. */
export const DELIMITERS: readonly string[] = ['\t', ';', '|', ','];

/** A row may start with a `#` too, as in `#1,20`. */
const COMMENT = /^(?:#+|\/\/)(?:\s|$)/;
const EMPTY_OR_FENCE = /^[\s,;|]*$|^```\w*$/;
const SEPARATOR_LINE = /^"?sep=([^"])"?[,;]*$/i;
const PADDED_QUOTES = /(?<=^|[,;|\t]) *("[^"]*(?:""[^"]*)*") */g;
const WORD = /"([^"]*)"(?!\S)|\S+/g;
const END_OF_TIME = /^(?:\d\d?:\d\d|[ap]m$)/i;

/** Undefined where the quotes are broken. */
export function splitCells(line: string, delimiter: string): string[] | undefined {
  if (delimiter === WHITESPACE) return Array.from(line.matchAll(WORD), ([word, quoted]) => quoted ?? word);
  if (!line.includes('"')) return line.split(delimiter).map((cell) => cell.trim());
  const { data, errors } = Papa.parse<string[]>(line.replace(PADDED_QUOTES, '$1'), { delimiter, newline: '\n' });
  return errors.length > 0 || data.length !== 1 ? undefined : data[0].map((cell) => cell.trim());
}

/** Puts a date and its time of day together again, where whitespace has cut them apart. */
export function joinTimes(words: readonly string[]): string[] {
  const cells: string[] = [];
  for (const word of words) {
    if (END_OF_TIME.test(word) && /^\d+[-/.]/.test(cells.at(-1) ?? '')) cells[cells.length - 1] += ` ${word}`;
    else cells.push(word);
  }
  return cells;
}

/** Empty cells at the end of a header or a row do not count. */
export function usedCount(cells: readonly string[]): number {
  return cells.findLastIndex((cell) => cell !== '') + 1;
}

/** Headings are words, so a line with such a cell is most likely a row. */
export function isNumber(cell: string): boolean {
  return /^-?\d/.test(cell);
}

export function isComment(line: string): boolean {
  return COMMENT.test(line);
}

/** It has no content, not even a comment's. */
export function isFiller(line: string): boolean {
  return EMPTY_OR_FENCE.test(line) || SEPARATOR_LINE.test(line);
}

/** The delimiter that Excel's `sep=;` line names. */
export function announcedDelimiter(line: string): string | undefined {
  return SEPARATOR_LINE.exec(line)?.[1];
}
