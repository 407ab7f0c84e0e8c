import type { Edit } from '../binding/bind-edit.js';
import { refuse } from '../errors.js';
import { compileExpression, type EvaluationContext } from '../expressions/evaluate.js';
import type { Expression } from '../expressions/expression.js';
import type { Functions } from '../functions/registry.js';
import type { Holder } from '../operators/operator.js';
import { type OnFault, Outlet } from '../operators/outlet.js';
import { sendEntries } from '../operators/passing.js';
import type { Pools } from '../pools.js';
import { HEADER_WIDTH, offsetOfColumn, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { IndexedBag } from '../state/indexed-bag.js';
import { Account, type Budget } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { unique } from '../unique.js';
import { Batch, type Rejection } from './batch.js';
import type { StreamSchema } from './schema.js';
import { NO_COUNTS, type StreamCounts } from './source.js';

export const TABLE_ROWS_MAX = 250_000;
/** A table cannot give way, and each join holds its own copy of the columns that it uses. */
const BUDGET_SHARE = 1 / 3;

export function rowsMaxOf({ limits }: StreamSchema): number {
  return Math.min(TABLE_ROWS_MAX, limits.keysMax ?? Infinity);
}

export interface TableContext {
  readonly budget: Budget;
  readonly pools: Pools;
  readonly functions: Functions;
  readonly onFault: OnFault;
}

const BY_KEY = 0;

type Row = Float64Array;

/** A table's rows. It has no clock: a change takes effect at the first instant that its outlet has not called complete. */
export class Table implements Holder {
  readonly account: Account;
  readonly outlet: Outlet;
  readonly counts: StreamCounts = { ...NO_COUNTS };
  readonly #bag: IndexedBag;
  readonly #key: readonly number[];
  readonly #context: Omit<EvaluationContext, 'account'>;

  constructor(
    readonly schema: StreamSchema,
    { budget, pools, functions, onFault }: TableContext,
  ) {
    this.account = new Account(budget);
    this.account.ceiling = undefined;
    this.outlet = new Outlet(this.account, schema.columns.length, onFault);
    this.#bag = new IndexedBag(this.account, schema.columns.length, [schema.key]);
    this.#key = schema.key.map(offsetOfColumn);
    this.#context = { texts: pools.texts, estimates: pools.estimates, functions };
  }

  begin(startMs: number): void {
    this.outlet.begin(startMs);
    this.replay(this.outlet, startMs);
  }

  replay(into: Outlet, timeMs: number): void {
    sendEntries(this.#bag, this.#bag.entries(), into, timeMs);
  }

  /** Each row takes the place of the one with its primary key. */
  upsert(batch: Batch): void {
    this.counts.received += batch.length;
    this.counts.nulled += batch.nulledCount;
    for (const row of this.#rowsOf(batch))
      this.counts[this.#swap(this.#sharingKey(row), [row]) ? 'overflowed' : 'processed']++;
  }

  replace(batches: readonly Batch[]): Rejection | undefined {
    return this.#swap(
      this.#rows(),
      batches.flatMap((batch) => this.#rowsOf(batch)),
    );
  }

  /** Does all of an edit or none of it, and returns how many rows it touched. `timeMs` is what NOW means. */
  edit(edit: Edit, timeMs: number): number {
    const context = { ...this.#context, account: new Account() };
    const compile = (expressions: readonly Expression[]) => {
      const parts = expressions.map((expression) => ({
        type: expression.type,
        evaluate: compileExpression(expression, context),
      }));
      return (row: Row) => parts.map(({ type, evaluate }) => context.texts.decode(evaluate(row, 0), type));
    };
    const stamped = (row: Row): Row => row.fill(timeMs, TIME, TIME + 1);
    let removed: Row[] = [];
    let values: unknown[][];
    if (edit.kind === 'insert') {
      values = edit.rows.map((row) => compile(row)(Float64Array.of(timeMs)));
    } else {
      const meets = compile([edit.condition]);
      removed = this.#rows().filter((row) => meets(stamped(row))[0] === true);
      values = edit.row === undefined ? [] : removed.map(compile(edit.row));
    }
    const batch = new Batch(this.schema, values.length);
    const misfit = values.map((row) => batch.append(row)).find((rejection) => rejection !== undefined);
    const added = this.#rowsOf(batch);
    if (edit.kind === 'insert' && edit.replaces)
      removed = unique(
        added.flatMap((row) => this.#sharingKey(row)),
        identify,
      );
    const rejection = misfit ?? this.#swap(removed, added);
    if (rejection === undefined) return edit.kind === 'insert' ? added.length : removed.length;
    const hint =
      rejection.reason === 'duplicate-key' ? 'to overwrite a row, write INSERT OR REPLACE' : 'no row was changed';
    return refuse(rejection.reason, edit.span, rejection.detail, hint);
  }

  /** As rows, so that they can come back with other columns. */
  persist(tape: Tape): void {
    const { stride } = this.outlet;
    const rows = tape.rows(tape.isLoading ? [] : this.#rows(), stride);
    if (tape.isLoading) this.#bag.clear();
    for (let at = 0; at < rows.length; at += stride) this.#bag.change(rows, at, 1);
    this.outlet.persist(tape);
  }

  #rowsOf(batch: Batch): Row[] {
    const rows = batch.adopt(this.#context.texts);
    return Array.from({ length: batch.length }, (_, index) =>
      rows.subarray(index * batch.stride, (index + 1) * batch.stride),
    );
  }

  #copiesOf(entry: number): Row[] {
    const at = entry + this.#bag.rowAt;
    return new Array(this.#bag.copies(entry)).fill(this.#bag.data.slice(at, at + this.outlet.stride));
  }

  #rows(): Row[] {
    return this.#bag.entries().flatMap((entry) => this.#copiesOf(entry));
  }

  #sharingKey(row: Row): Row[] {
    const entry = this.#key.length === 0 ? NONE : this.#bag.oldest(BY_KEY, row, 0, this.#key);
    return entry === NONE ? [] : this.#copiesOf(entry);
  }

  /** Only the rows that differ are sent, so that reloading a table with one line changed disturbs nothing else. */
  #swap(removed: readonly Row[], added: readonly Row[]): Rejection | undefined {
    const clash = this.#findExcess(added.length - removed.length) ?? this.#findClash(removed, added);
    if (clash !== undefined) return clash;
    const changes = new Map<string, { row: Row; count: number }>();
    const note = (row: Row, count: number): void => {
      changes.set(identify(row), { row, count: count + (changes.get(identify(row))?.count ?? 0) });
    };
    for (const row of removed) note(row, -1);
    for (const row of added) note(row, 1);
    const { throughMs } = this.outlet;
    for (const { row, count } of changes.values()) {
      if (count !== 0) this.#bag.change(row, 0, count);
      if (count !== 0 && throughMs !== undefined) this.outlet.send(throughMs + 1, count, row, HEADER_WIDTH);
    }
    // Time stays where it is, but this empties the buffers on the way to the alerts that test readings on arrival.
    if (throughMs !== undefined) this.outlet.advance(throughMs);
    return undefined;
  }

  #findExcess(gained: number): Rejection | undefined {
    const { budget, recordBytes, textBytes } = this.account;
    const rows = this.#bag.size + gained;
    if (rows > rowsMaxOf(this.schema))
      return { reason: 'too-many-rows', detail: `${this.schema.name} holds at most ${rowsMaxOf(this.schema)} rows` };
    if (gained <= 0 || rows * recordBytes + textBytes <= BUDGET_SHARE * budget.bytesMax) return undefined;
    return {
      reason: 'too-many-rows',
      detail: `${rows} rows of ${this.schema.name} would take more than a third of the memory budget; raise that`,
    };
  }

  #findClash(removed: readonly Row[], added: readonly Row[]): Rejection | undefined {
    if (this.#key.length === 0) return undefined;
    const keyOf = (row: Row): string => this.#key.map((offset) => row[offset]).join();
    const freed = new Set(removed.map(keyOf));
    const taken = new Set<string>();
    for (const row of added) {
      const key = keyOf(row);
      if (taken.has(key) || (!freed.has(key) && this.#sharingKey(row).length > 0)) {
        const { columns } = this.schema;
        const values = this.schema.key.map(
          (index) =>
            `${columns[index].name} ${this.#context.texts.decode(row[offsetOfColumn(index)], columns[index].type)}`,
        );
        return { reason: 'duplicate-key', detail: `${this.schema.name} would have two rows with ${values.join(', ')}` };
      }
      taken.add(key);
    }
    return undefined;
  }
}

function identify(row: Row): string {
  return row.subarray(HEADER_WIDTH).join();
}
