/** Positions count characters, from 1. */
import type { ColumnType, Value } from '../values.js';
import type { ScalarFunction, ScalarFunctions } from './scalar.js';

function textual(returns: ColumnType, evaluate: (...texts: string[]) => Value): ScalarFunction {
  return { parameters: new Array(evaluate.length).fill('text'), returns, evaluate };
}

/** A negative start counts from the end. */
function substring(text: string, start: number, length = Infinity): string {
  const characters = [...text];
  const from = start < 0 ? characters.length + Math.trunc(start) : Math.trunc(start) - 1;
  return characters.slice(Math.max(0, from), Math.max(0, from + length)).join('');
}

/** Backtracks only to the latest `%`, where a regular expression could take exponential time. */
function like(text: string, pattern: string): boolean {
  const [characters, wanted] = [[...text], [...pattern]];
  let [at, next, resumeAt, resumeNext] = [0, 0, 0, -1];
  while (at < characters.length) {
    if (wanted[next] === '%') [resumeAt, resumeNext] = [at, ++next];
    else if (wanted[next] === '_' || wanted[next] === characters[at]) [at, next] = [at + 1, next + 1];
    else if (resumeNext >= 0) [at, next] = [++resumeAt, resumeNext];
    else return false;
  }
  return wanted.slice(next).every((character) => character === '%');
}

export const TEXT_FUNCTIONS: ScalarFunctions = {
  UPPER: textual('TEXT', (text) => text.toUpperCase()),
  LOWER: textual('TEXT', (text) => text.toLowerCase()),
  TRIM: textual('TEXT', (text) => text.trim()),
  LTRIM: textual('TEXT', (text) => text.trimStart()),
  RTRIM: textual('TEXT', (text) => text.trimEnd()),
  LENGTH: textual('INT', (text) => [...text].length),
  REPLACE: textual('TEXT', (text, old, replacement) => (old === '' ? text : text.split(old).join(replacement))),
  INSTR: textual('INT', (text, part) => (text.includes(part) ? [...text.slice(0, text.indexOf(part))].length + 1 : 0)),
  STARTS_WITH: textual('BOOLEAN', (text, start) => text.startsWith(start)),
  ENDS_WITH: textual('BOOLEAN', (text, end) => text.endsWith(end)),
  LIKE: textual('BOOLEAN', like),
  SUBSTR: { parameters: ['text', 'number', 'number'], optional: 1, returns: 'TEXT', evaluate: substring },
  SPLIT_PART: {
    parameters: ['text', 'text', 'number'],
    returns: 'TEXT',
    evaluate: (text: string, separator: string, place: number) => text.split(separator)[place - 1],
  },
  CONCAT: {
    parameters: ['any'],
    repeats: true,
    takesNull: true,
    returns: 'TEXT',
    evaluate: (...values: Value[]) => values.join(''),
  },
  '||': { parameters: ['any', 'any'], returns: 'TEXT', evaluate: (left: Value, right: Value) => `${left}${right}` },
};
