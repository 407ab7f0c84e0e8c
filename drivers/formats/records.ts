import type { Rejection } from '../../runtime/input/batch.js';
import { foldName, namesOf } from '../../runtime/names.js';
import type { Field, Readings } from './decoder.js';

type Fields = Readonly<Record<string, unknown>>;

function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** Picks fields out of decoded objects, by name in any letter case. Serves every format that has named fields. */
export class RecordReader {
  readonly #fields: readonly Field[];
  readonly #readings: Readings;
  readonly #values: unknown[] = [];

  constructor(fields: readonly Field[], readings: Readings) {
    this.#fields = fields;
    this.#readings = readings;
  }

  /**
   * Reads an object, or a list of them. `asWritten` gives the same document with its numbers as text, for a format that
   * has kept their spelling; it is called only if a TEXT field turns out to hold one.
   */
  read(document: unknown, asWritten?: () => unknown): void {
    let written: unknown[] | undefined;
    listOf(document).forEach((record, place) => {
      const rejection = this.#pick(record);
      if (rejection !== undefined) {
        this.#readings.reject(rejection);
        return;
      }
      this.#fields.forEach(({ name, type }, index) => {
        if (type !== 'TEXT' || typeof this.#values[index] !== 'number' || asWritten === undefined) return;
        written ??= listOf(asWritten());
        this.#values[index] = lookUp(written[place], name);
      });
      this.#readings.add(this.#values);
    });
  }

  #pick(record: unknown): Rejection | undefined {
    if (!isRecord(record)) return { reason: 'not-an-object', detail: 'a reading is an object with named fields' };
    let isAnyFound = this.#fields.every(({ isOptional }) => isOptional);
    for (let index = 0; index < this.#fields.length; index++) {
      this.#values[index] = lookUp(record, this.#fields[index].name);
      isAnyFound ||= this.#values[index] !== undefined && !this.#fields[index].isOptional;
    }
    if (isAnyFound) return undefined;
    // A row of NULLs would count as a reading, and pass a status message off as a sign of life.
    const wanted = namesOf(this.#fields.filter(({ isOptional }) => !isOptional)).join(', ');
    return { reason: 'no-fields', detail: `it has none of the fields ${wanted}` };
  }
}

function listOf(document: unknown): unknown[] {
  return Array.isArray(document) ? document : [document];
}

/** A key that holds dots itself wins over a path. */
function lookUp(record: unknown, name: string): unknown {
  if (!isRecord(record)) return undefined;
  if (Object.hasOwn(record, name)) return record[name];
  const folded = foldName(name);
  const key = Object.keys(record).find((candidate) => foldName(candidate.trim()) === folded);
  if (key !== undefined) return record[key];
  const dot = name.indexOf('.');
  return dot < 0 ? undefined : lookUp(lookUp(record, name.slice(0, dot)), name.slice(dot + 1));
}
