import { Calendar } from '../calendar.js';
import type { Functions } from '../functions/registry.js';
import type { Gaps } from '../input/gaps.js';
import { AHEAD_MAX_MS, Source, type SourceContext } from '../input/source.js';
import type { ClockReading } from '../input/watermark.js';
import type { Query } from '../planning/query.js';
import type { Result } from '../results.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { type Delivery, type Receipt, ResultReader, rowsOfWindow } from './delivery.js';
import { type GatheringSchema, MARKS } from './gathered.js';
import type { ForwardRoute, PartialsRoute } from './route.js';
import { isWindowState } from './well-formed.js';
import type { WindowState } from './window-state.js';

/** Each revision takes an instant, so the clock leaves this many for them before a boundary. */
const REVISION_ROOM_MS = 100;
const ALL_TAKEN: Receipt = { late: 0, future: 0, malformed: 0 };
const MALFORMED: Receipt = { ...ALL_TAKEN, malformed: 1 };
const NO_GROUPS = { groups: [], isPartial: false } as const;

type Context = SourceContext & { readonly functions: Functions };

/** All that a delivery is taken in by. `nowMs` is the time by the clock, or else just past the newest reading. */
interface Occasion {
  readonly query: Query;
  readonly clock: ClockReading | undefined;
  readonly nowMs: number;
}

/** A hidden source, by which the rows of a whole tree come in. Rows past `reorderBytesMax` in one window or edition are left out. */
export abstract class Gathering extends Source {
  /** Since the engine was made. */
  refused = ALL_TAKEN;

  get query(): string {
    return (this.schema as GatheringSchema).route.name;
  }

  gather(delivery: Delivery, occasion: Occasion): Receipt {
    const receipt = this.take(delivery, occasion);
    const { late, future, malformed } = this.refused;
    this.refused = {
      late: late + receipt.late,
      future: future + receipt.future,
      malformed: malformed + receipt.malformed,
    };
    return receipt;
  }

  protected abstract take(delivery: Delivery, occasion: Occasion): Receipt;

  /** A row that only says that the next window or edition follows. */
  protected head(timeMs: number, marks: number): Float64Array {
    const row = new Float64Array(this.ordered.stride);
    [row[TIME], row[COUNT], row[row.length - 1]] = [timeMs, 1, MARKS.HEAD | marks];
    return row;
  }
}

export function createGathering(schema: GatheringSchema, context: Context, gaps: Gaps): Gathering {
  const { route } = schema;
  return route.kind === 'partials'
    ? new MergedWindows(schema, route, context, gaps)
    : new Forwarded(schema, route, context, gaps);
}

/**
 * Its time runs on with the clock, but never passes a boundary whose window has not been delivered. So its readers wait
 * for the tree, and after downtime they see each window in its turn.
 */
export class MergedWindows extends Gathering {
  /** The first boundary that has not been delivered. Infinity until time starts. */
  awaitedMs = Infinity;
  #newestMs = -Infinity;
  readonly #route: PartialsRoute;
  readonly #calendar: Calendar;
  readonly #context: Context;

  constructor(schema: GatheringSchema, route: PartialsRoute, context: Context, gaps: Gaps) {
    super(schema, context, gaps);
    [this.#route, this.#calendar, this.#context] = [route, new Calendar(route.steps), context];
  }

  /** An aggregate with no keys has a row from the start, which is for relations only. */
  override begin(startMs: number): void {
    super.begin(startMs);
    this.#await(this.#calendar.boundaryAfter(startMs));
    if (this.#route.keys.length === 0) this.queue(this.#rowsOf(NO_GROUPS, startMs, MARKS.OPENING) as Float64Array);
  }

  override persist(tape: Tape): void {
    super.persist(tape);
    this.#newestMs = tape.number(this.#newestMs);
    this.#await(tape.number(this.awaitedMs));
  }

  protected take(delivery: Delivery, { nowMs }: Occasion): Receipt {
    if (delivery.kind !== 'window' || !isWindowState(this.#route, delivery.state)) return MALFORMED;
    const { state } = delivery;
    if (state.end > Math.max(this.awaitedMs, nowMs + AHEAD_MAX_MS)) return { ...ALL_TAKEN, future: 1 };
    return state.end < this.awaitedMs ? this.#revise(state) : this.#pass(state);
  }

  /** Time passes even a window that cannot be read, or its readers would wait for ever. A span is not one window's. */
  #pass(state: WindowState): Receipt {
    const isSpan = state.start < this.#calendar.startOf(state.end);
    const rows = isSpan ? undefined : this.#rowsOf(state, state.end, 0);
    if (state.end > this.awaitedMs) this.queue(this.head(this.awaitedMs, MARKS.PARTIAL));
    this.queue(rows ?? (this.#rowsOf({ groups: [], isPartial: true }, state.end, 0) as Float64Array));
    this.#newestMs = state.end;
    this.#await(this.#calendar.boundaryAfter(state.end));
    this.#complete(state.end);
    return rows !== undefined || isSpan ? ALL_TAKEN : MALFORMED;
  }

  #revise(state: WindowState): Receipt {
    // No query was waiting for a window that ended before time started here.
    if (state.end <= this.startMs) return ALL_TAKEN;
    const timeMs = this.watermark.valueMs;
    const isNewest = state.end === this.#newestMs && state.start === this.#calendar.startOf(state.end);
    if (!isNewest || timeMs >= this.awaitedMs) return { ...ALL_TAKEN, late: 1 };
    const rows = this.#rowsOf(state, timeMs, MARKS.REVISED);
    if (rows === undefined) return MALFORMED;
    this.queue(rows);
    this.#complete(timeMs);
    return ALL_TAKEN;
  }

  #rowsOf(state: Pick<WindowState, 'groups' | 'isPartial'>, timeMs: number, marks: number): Float64Array | undefined {
    const groups = state.groups.slice(0, this.rowsAllowed);
    const rows = rowsOfWindow(this.#route, { ...state, groups }, { timeMs, marks }, this.#context);
    if (rows !== undefined && groups.length < state.groups.length) rows[this.ordered.stride - 1] |= MARKS.TRUNCATED;
    return rows;
  }

  #await(boundaryMs: number): void {
    this.awaitedMs = boundaryMs;
    this.watermark.ceilingMs = boundaryMs - Math.min(REVISION_ROOM_MS, Math.floor(this.#route.steps.slideMs / 2));
  }

  #complete(instantMs: number): void {
    this.watermark.valueMs = instantMs + 1;
  }
}

/** Rows of a stream keep their own instants, and wait to be put in order. An edition of a view takes effect when it comes. */
class Forwarded extends Gathering {
  readonly #route: ForwardRoute;
  readonly #context: Context;

  constructor(schema: GatheringSchema, route: ForwardRoute, context: Context, gaps: Gaps) {
    super(schema, context, gaps, route.kind === 'view');
    [this.#route, this.#context] = [route, context];
  }

  protected take(delivery: Delivery, occasion: Occasion): Receipt {
    if (delivery.kind === 'window' || !Array.isArray(delivery.rows)) return MALFORMED;
    if (delivery.kind === 'rows')
      return this.#route.kind === 'rows' ? this.#takeRows(delivery.rows, occasion) : MALFORMED;
    const isSound = this.#route.kind === 'view' && typeof delivery.origin === 'string';
    return isSound ? this.#takeEdition(delivery.origin, delivery.rows, occasion) : MALFORMED;
  }

  /** Those of one delivery never make each other late. */
  #takeRows(results: readonly Result[], { query, clock, nowMs }: Occasion): Receipt {
    const reader = new ResultReader(query, this.#context.functions, this.#context.pools);
    const row = new Float64Array(this.ordered.stride);
    const receipt = { ...ALL_TAKEN };
    const completeMs = this.watermark.valueMs;
    for (const result of results) {
      if (!reader.write(result, row)) receipt.malformed++;
      else if (row[TIME] > (clock === undefined ? Infinity : nowMs + AHEAD_MAX_MS)) receipt.future++;
      else if (row[TIME] < completeMs) receipt.late++;
      else this.queue(row);
    }
    this.watermark.observe(this.lastReadingMs, clock);
    return receipt;
  }

  /** What its rows say of themselves is said of all of it, by its head. */
  #takeEdition(origin: string, results: readonly Result[], { query, nowMs }: Occasion): Receipt {
    const { functions, pools } = this.#context;
    const reader = new ResultReader(query, functions, pools);
    const { stride } = this.ordered;
    const timeMs = Math.max(this.watermark.valueMs, this.startMs, Math.floor(nowMs) - this.schema.latenessMs);
    const kept = results.slice(0, this.rowsAllowed);
    const rows = new Float64Array((1 + kept.length) * stride);
    let [end, marks] = [stride, kept.length < results.length ? MARKS.TRUNCATED : 0];
    for (const result of kept) {
      const isSound = reader.write(result, rows.subarray(end, end + stride));
      marks |= isSound ? rows[end + stride - 1] : MARKS.PARTIAL;
      if (isSound) end += stride;
    }
    rows.set(this.head(timeMs, marks));
    for (let at = 0; at < end; at += stride) {
      [rows[at + TIME], rows[at + COUNT]] = [timeMs, 1];
      rows[at + HEADER_WIDTH + this.#route.columns.length + 1] = pools.texts.intern(origin);
    }
    this.queue(rows.subarray(0, end));
    return { ...ALL_TAKEN, malformed: 1 + kept.length - end / stride };
  }
}
