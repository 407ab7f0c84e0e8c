import { stayOf } from '../calendar.js';
import { informedSince, type Node } from '../graph.js';
import type { KeptStream, Past } from '../history/keeper.js';
import type { Holder } from '../operators/operator.js';
import { Outlet, rethrow } from '../operators/outlet.js';
import type { History } from '../operators/store.js';
import { readableOf } from '../planning/catalog.js';
import { isStreamEnd, overPlans, type Plan, type PlanOf } from '../planning/plan.js';
import type { Query } from '../planning/query.js';
import { reachesBefore } from '../results.js';
import { concatenate, HEADER_WIDTH } from '../rows.js';
import type { Runner } from '../runner.js';
import { Account } from '../state/memory.js';

/** History can tell only roughly where its last so many readings start, and some may be later than the question. */
const SPARE_READINGS = 100_000;
const NOTHING_HELD: History = { heldSinceMs: Infinity, length: 0, oldestMs: Infinity, read: () => new Float64Array() };

/** How much of a stream's past a step needs: all since a time, or else just so many readings. */
interface Need {
  readonly sinceMs: number;
  readonly readings?: number;
  /** Whether no reading before those has any bearing. */
  readonly isLastOnly?: boolean;
  /** Whether older readings matter too, though the answer is whole without them. */
  readonly looksFurther?: boolean;
}

/**
 * Copies what a one-time question reads out of a running engine. The plan is cut at each step that is running and holds
 * its rows, and failing that at its streams, whose past will be run through the steps above.
 */
export class Gatherer {
  readonly rows = new Map<string, Float64Array>();
  readonly pasts = new Map<string, Past>();
  isPartial = false;
  readonly #visited = new Set<string>();
  readonly #histories = new Map<string, { readonly history: History | KeptStream; readonly fromMs: number }>();
  /** The steps of the views that the question names. */
  readonly #inViews = new Set<string>();
  readonly #needsWholePast = overPlans<boolean>(
    (plan, of) =>
      plan.kind === 'source' || (!['window', 'entries', 'editions'].includes(plan.kind) && plan.inputs.some(of)),
  );
  readonly #query: Query;
  readonly #timeMs: number;
  readonly #runner: Runner;
  readonly #everything: Need;

  constructor(query: Query, views: readonly Plan[], timeMs: number, runner: Runner) {
    this.#query = query;
    this.#timeMs = timeMs;
    this.#runner = runner;
    this.#everything = { sinceMs: runner.inputs.startMs ?? Infinity, looksFurther: true };
    const noteSteps = overPlans<void>((plan, of) => {
      this.#inViews.add(plan.fingerprint);
      for (const input of plan.inputs) of(input);
    });
    for (const view of views) noteSteps(view);
    this.#visit(query.plan, this.#everything);
    this.isPartial ||= reachesBefore(query.reach, timeMs, runner.inputs.gaps.endOfLastBefore(timeMs));
    for (const [stream, { history, fromMs }] of this.#histories) {
      if ('select' in history) this.pasts.set(stream, history.select({ fromMs, throughMs: timeMs }));
      else this.rows.set(stream, history.read(fromMs, timeMs));
    }
  }

  #visit(plan: Plan, need: Need): void {
    const visit = JSON.stringify([plan.fingerprint, String(need.sinceMs), need]);
    if (this.#visited.has(visit)) return;
    this.#visited.add(visit);
    if (isStreamEnd(plan)) this.#visitStream(plan, need);
    else if (!this.#copyIfHeld(plan)) for (const input of plan.inputs) this.#visit(input, this.#needOf(plan, need));
  }

  #needOf(plan: Plan, above: Need): Need {
    switch (plan.kind) {
      case 'window':
        return { sinceMs: stayOf(plan.lifetime).oldestMs(this.#timeMs) };
      case 'entries':
        return { sinceMs: stayOf({ ...plan, kind: 'sliding' }).oldestMs(this.#timeMs) };
      case 'rows':
        return plan.partition.length === 0 && plan.slide === 1
          ? { ...this.#everything, readings: plan.size, isLastOnly: isStreamEnd(plan.inputs[0]) }
          : this.#everything;
      case 'lag':
        return { ...above, looksFurther: true };
      default:
        return above;
    }
  }

  #visitStream(stream: Plan, { sinceMs, readings = Infinity, isLastOnly, looksFurther }: Need): void {
    const history = this.#historyOf(stream);
    this.isPartial ||= sinceMs < history.heldSinceMs && history.length < readings;
    // With nothing held from before the window, LAG has no value for its first readings.
    const hasLostSome = history.heldSinceMs > this.#everything.sinceMs;
    this.isPartial ||= looksFurther === true && readings === Infinity && hasLostSome && history.oldestMs >= sinceMs;
    const furthestMs = isLastOnly && 'select' in history ? history.sinceLast(readings + SPARE_READINGS) : -Infinity;
    const fromMs = Math.min(
      looksFurther ? furthestMs : sinceMs,
      this.#histories.get(stream.fingerprint)?.fromMs ?? Infinity,
    );
    this.#histories.set(stream.fingerprint, { history, fromMs });
  }

  /** A window that is longer than RETAIN holds more than the host does. */
  #historyOf(stream: Plan): History | KeptStream {
    const held = this.#runner.graph.storeOf(stream) ?? NOTHING_HELD;
    const kept = this.#runner.retention.survey(stream, this.#timeMs);
    return kept === undefined || held.heldSinceMs < kept.heldSinceMs ? held : kept;
  }

  #copyIfHeld(plan: Plan): boolean {
    const { graph, inputs } = this.#runner;
    if (plan.kind === 'table') this.rows.set(plan.fingerprint, this.#copy(inputs.table(plan.name), plan));
    // What comes from tables alone is worked out afresh, so that it shows even the latest edit.
    if (plan.streams.length === 0) return plan.kind === 'table';
    const node = graph.running(plan) ?? (plan.kind === 'rows' ? this.#longerThan(plan) : undefined);
    if (node?.holder === undefined || this.#isBetterReplayed(plan, node)) return false;
    const held = this.#copy(node.holder, plan);
    const rows = plan.kind === 'rows' && node.plan.fingerprint !== plan.fingerprint ? lastRows(held, plan) : held;
    this.rows.set(plan.fingerprint, rows);
    const isFull =
      plan.kind === 'rows' && plan.partition.length === 0 && rows.length === plan.size * node.outlet.stride;
    this.isPartial ||=
      node.lapses.lacksRowsAt(this.#timeMs) ||
      (this.#startedLate(node) && !isFull) ||
      reachesBefore(this.#query.reach, this.#timeMs, informedSince(node));
    return true;
  }

  /** Whether a step that depends on all of its streams' past has missed some of it. */
  #startedLate(node: Node): boolean {
    return informedSince(node) > this.#everything.sinceMs && this.#needsWholePast(node.plan);
  }

  /** A view is read as it stands. Any other running step gives way to the stores where those would be more right. */
  #isBetterReplayed(plan: Plan, node: Node): boolean {
    if (this.#inViews.has(plan.fingerprint)) return false;
    if ((node.outlet.throughMs ?? -Infinity) > this.#timeMs) return true;
    const heldSinceMs = (stream: string): number =>
      this.#historyOf(readableOf(this.#runner.inputs.source(stream).schema).plan).heldSinceMs;
    return this.#startedLate(node) && plan.streams.every((stream) => heldSinceMs(stream) < informedSince(node));
  }

  /** The last few rows of each partition are among the last many, which a standing query may hold. */
  #longerThan(plan: PlanOf<'rows'>): Node | undefined {
    const isLonger = (other: Plan): boolean =>
      other.kind === 'rows' &&
      other.size >= plan.size &&
      other.slide === plan.slide &&
      String([other.inputs[0].fingerprint, other.partition]) === String([plan.inputs[0].fingerprint, plan.partition]);
    return [...this.#runner.graph.nodes].find((node) => isLonger(node.plan));
  }

  #copy(holder: Holder, { names }: Plan): Float64Array {
    const chunks: Float64Array[] = [];
    const outlet = new Outlet(new Account(), names.length, rethrow);
    outlet.connect({ begin() {}, push: (rows, start, end) => chunks.push(rows.slice(start, end)), advance() {} });
    holder.replay(outlet, this.#timeMs);
    outlet.flush();
    return concatenate(chunks);
  }
}

/** The newest rows of each partition, from those of a longer window. */
function lastRows(all: Float64Array, { names, partition, size }: PlanOf<'rows'>): Float64Array {
  const stride = HEADER_WIDTH + names.length;
  const seen = new Map<string, number>();
  const kept: Float64Array[] = [];
  for (let at = all.length - stride; at >= 0; at -= stride) {
    const key = partition.map((index) => all[at + HEADER_WIDTH + index]).join();
    const count = 1 + (seen.get(key) ?? 0);
    seen.set(key, count);
    if (count <= size) kept.push(all.subarray(at, at + stride));
  }
  return concatenate(kept.reverse());
}
