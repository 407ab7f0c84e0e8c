import type { Consumer } from '../operators/outlet.js';
import type { Pools } from '../pools.js';
import { HEADER_WIDTH, TIME } from '../rows.js';
import { Blocks } from '../state/blocks.js';
import type { Account } from '../state/memory.js';
import { Distinct } from '../synopses/distinct.js';
import { hashOf } from '../synopses/hash.js';
import { SECOND_MS } from '../time.js';
import { isNull } from '../values.js';
import type { StreamSchema } from './schema.js';

/** What a stream has really been like, to set against what it declares. */
export interface Observed {
  /** The furthest that a reading has been behind the stream's time. */
  readonly latenessMs: number;
  /** The most readings in one period: that of its RATE, or a second. */
  readonly peakCount: number;
  readonly periodMs: number;
  /** The readings that came beyond its RATE. */
  readonly overRate: number;
  /** How many values its KEY has had, to about 2%. Undefined if they are not counted. */
  readonly keyCount: number | undefined;
}

/** Watches a stream's readings in time order. Memory: one sketch. */
export class Survey implements Consumer {
  #latenessMs = 0;
  #peakCount = 0;
  #overRate = 0;
  #periodEndMs = -Infinity;
  #count = 0;
  readonly #keys: { readonly sketch: Distinct; readonly state: Float64Array; readonly pools: Pools } | undefined;
  readonly #periodMs: number;
  readonly #stride: number;
  readonly #schema: StreamSchema;

  /** With no `pools`, keys are not counted. */
  constructor(schema: StreamSchema, account: Account, pools: Pools | undefined) {
    this.#schema = schema;
    this.#periodMs = schema.limits.rate?.perMs ?? SECOND_MS;
    this.#stride = HEADER_WIDTH + schema.columns.length;
    if (pools === undefined || schema.key.length === 0) return;
    const context = {
      texts: pools.texts,
      estimates: pools.estimates,
      blocks: new Blocks(account),
      precision: { exactMax: 0 },
    };
    this.#keys = { sketch: new Distinct(context, 'INT', 0), state: account.floats(1), pools };
  }

  get observed(): Observed {
    const keyCount = this.#keys?.sketch.estimate(this.#keys.state, 0).value;
    return {
      latenessMs: this.#latenessMs,
      peakCount: this.#peakCount,
      periodMs: this.#periodMs,
      overRate: this.#overRate,
      keyCount,
    };
  }

  noteLateness(behindMs: number): void {
    if (behindMs > this.#latenessMs) this.#latenessMs = behindMs;
  }

  begin(): void {}

  advance(): void {}

  push(rows: Float64Array, start: number, end: number): void {
    const stride = this.#stride;
    for (let at = start, next = end; at < end; at = next, next = end) {
      if (rows[at + TIME] >= this.#periodEndMs) {
        this.#periodEndMs = (Math.floor(rows[at + TIME] / this.#periodMs) + 1) * this.#periodMs;
        this.#count = 0;
      }
      if (rows[end - stride + TIME] >= this.#periodEndMs)
        for (next = at; rows[next + TIME] < this.#periodEndMs; ) next += stride;
      this.#add((next - at) / stride);
    }
    if (this.#keys === undefined) return;
    const { sketch, state, pools } = this.#keys;
    for (let at = start; at < end; at += stride) sketch.addValue(state, 0, this.#hashOfKey(rows, at, pools));
  }

  #add(count: number): void {
    const allowed = Math.ceil(this.#schema.limits.rate?.count ?? Infinity);
    this.#count += count;
    this.#overRate += Math.max(0, Math.min(count, this.#count - allowed));
    this.#peakCount = Math.max(this.#peakCount, this.#count);
  }

  #hashOfKey(rows: Float64Array, at: number, { texts }: Pools): number {
    const { key, columns } = this.#schema;
    let hash = 0;
    for (const column of key) {
      const value = rows[at + HEADER_WIDTH + column];
      hash = hashOf(columns[column].type === 'TEXT' && !isNull(value) ? texts.text(value) : value, hash);
    }
    return hash;
  }
}
