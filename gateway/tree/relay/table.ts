/** Results of one query, without their column names. */
import type { Result } from '../../../runtime/results.js';
import type { ForwardRoute } from '../../../runtime/tree/route.js';
import type { Row, Type } from '../../../runtime/values.js';
import { marksOf, type Table } from './wire.js';

export function packTable(results: readonly Result[], { columns }: ForwardRoute, time: number): Table {
  const rows = results.map((result) => [result.time - time, ...columns.map(({ name }) => result.row[name])]);
  const marked = results.map((result, index) => [index, marksOf(result)] as const);
  const marks = marked.filter(([, each]) => Object.keys(each).length > 0);
  return { time, rows, ...(marks.length > 0 && { marks: Object.fromEntries(marks) }) };
}

export function hasTimes({ time, rows }: Table): boolean {
  return rows.every(([offset]) => Number.isInteger(offset) && !Number.isNaN(new Date(time + Number(offset)).getTime()));
}

/** Says why a table's values are not those of this route, if they are not. */
export function faultOfTable({ rows }: Table, { columns }: ForwardRoute): string | undefined {
  for (const [, ...values] of rows) {
    if (values.length !== columns.length) return `a row has ${values.length} values for ${columns.length} columns`;
    const misfit = columns.find(({ type }, index) => !fits(values[index], type));
    if (misfit !== undefined) return `${misfit.name} is not ${misfit.type} in one row`;
  }
  return undefined;
}

export function unpackTable({ time, rows, marks }: Table, { name, columns }: ForwardRoute, origin: string): Result[] {
  return rows.map(([offset, ...values], index) => {
    const row = Object.fromEntries(columns.map((column, at) => [column.name, values[at]])) as Row;
    return { query: name, time: time + Number(offset), op: 'insert', row, ...marks?.[index], origin };
  });
}

function fits(value: unknown, type: Type): boolean {
  if (value === null) return true;
  if (type === 'TEXT') return typeof value === 'string' || (typeof value === 'object' && isJson(value));
  if (type === 'BOOLEAN') return typeof value === 'boolean';
  return type !== 'NULL' && Number.isFinite(value);
}

/** The results of APPROX_TOP_K, HISTOGRAM and SAMPLE are lists and objects, in columns of text. */
function isJson(value: unknown): boolean {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return true;
  if (typeof value !== 'object') return Number.isFinite(value);
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isPlain && Object.values(value).every(isJson);
}
