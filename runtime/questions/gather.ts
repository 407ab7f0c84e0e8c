import { stayOf } from '../calendar.js';
import { informedSince } from '../graph.js';
import type { Holder } from '../operators/operator.js';
import { Outlet, rethrow } from '../operators/outlet.js';
import type { History } from '../operators/store.js';
import type { Plan, PlanOf } from '../planning/plan.js';
import type { Query } from '../planning/query.js';
import { reachesBefore } from '../results.js';
import { HEADER_WIDTH } from '../rows.js';
import type { Runner } from '../runner.js';
import { Account } from '../state/memory.js';

const NOTHING_HELD: History = { heldSinceMs: Infinity, length: 0, read: () => new Float64Array() };

/** How much of a stream's past a step needs: all since a time, or else just so many readings. */
interface Need {
  readonly sinceMs: number;
  readonly readings?: number;
  /** Whether older readings matter too, though the answer is whole without them. */
  readonly looksFurther?: boolean;
}

/**
 * Copies what a one-time question reads out of a running engine. The plan is cut at each step that is running and holds
 * its rows, and failing that at its streams, whose past will be run through the steps above.
 */
export class Gatherer {
  readonly rows = new Map<string, Float64Array>();
  isPartial = false;
  readonly #visited = new Set<string>();
  readonly #histories = new Map<string, { readonly history: History; readonly fromMs: number }>();
  readonly #query: Query;
  readonly #timeMs: number;
  readonly #runner: Runner;
  readonly #everything: Need;

  constructor(query: Query, timeMs: number, runner: Runner) {
    this.#query = query;
    this.#timeMs = timeMs;
    this.#runner = runner;
    this.#everything = { sinceMs: runner.inputs.startMs ?? Infinity, looksFurther: true };
    this.#visit(query.plan, this.#everything);
    for (const [stream, { history, fromMs }] of this.#histories) this.rows.set(stream, history.read(fromMs, timeMs));
  }

  #visit(plan: Plan, need: Need): void {
    const visit = JSON.stringify([plan.fingerprint, String(need.sinceMs), need]);
    if (this.#visited.has(visit)) return;
    this.#visited.add(visit);
    if (plan.kind === 'source' || plan.kind === 'stream') this.#visitStream(plan, need);
    else if (!this.#copyIfHeld(plan)) for (const input of plan.inputs) this.#visit(input, this.#needOf(plan, need));
  }

  #needOf(plan: Plan, above: Need): Need {
    switch (plan.kind) {
      case 'window':
        return { sinceMs: stayOf(plan.lifetime).oldestMs(this.#timeMs) };
      case 'rows':
        return plan.partition.length === 0 && plan.slide === 1
          ? { ...this.#everything, readings: plan.size }
          : this.#everything;
      case 'bounds':
        return { sinceMs: Infinity };
      case 'lag':
        return { ...above, looksFurther: true };
      default:
        return above;
    }
  }

  #visitStream(stream: Plan, { sinceMs, readings = Infinity, looksFurther }: Need): void {
    const history = this.#runner.graph.storeOf(stream) ?? NOTHING_HELD;
    this.isPartial ||= sinceMs < history.heldSinceMs && history.length < readings;
    const fromMs = Math.min(
      looksFurther ? -Infinity : sinceMs,
      this.#histories.get(stream.fingerprint)?.fromMs ?? Infinity,
    );
    this.#histories.set(stream.fingerprint, { history, fromMs });
  }

  #copyIfHeld(plan: Plan): boolean {
    const { graph, inputs } = this.#runner;
    const node = graph.running(plan);
    const holder = plan.kind === 'table' ? inputs.table(plan.name) : node?.holder;
    if (holder === undefined) return plan.kind === 'rows' && this.#copyFromLonger(plan);
    this.rows.set(plan.fingerprint, this.#copy(holder, plan));
    this.isPartial ||=
      node !== undefined &&
      plan.streams.length > 0 &&
      reachesBefore(this.#query.reach, this.#timeMs, informedSince(node));
    return true;
  }

  /** The last few rows of each partition are among the last many, which a standing query may hold. */
  #copyFromLonger(plan: PlanOf<'rows'>): boolean {
    const isLonger = (other: Plan): boolean =>
      other.kind === 'rows' &&
      other.size >= plan.size &&
      other.slide === plan.slide &&
      String([other.inputs[0].fingerprint, other.partition]) === String([plan.inputs[0].fingerprint, plan.partition]);
    const longer = [...this.#runner.graph.nodes].find((node) => isLonger(node.plan))?.holder;
    if (longer === undefined) return false;
    const all = this.#copy(longer, plan);
    const stride = HEADER_WIDTH + plan.names.length;
    const seen = new Map<string, number>();
    const kept: Float64Array[] = [];
    for (let at = all.length - stride; at >= 0; at -= stride) {
      const partition = plan.partition.map((index) => all[at + HEADER_WIDTH + index]).join();
      seen.set(partition, 1 + (seen.get(partition) ?? 0));
      if ((seen.get(partition) as number) <= plan.size) kept.push(all.subarray(at, at + stride));
    }
    this.rows.set(plan.fingerprint, concatenate(kept.reverse()));
    return true;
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

function concatenate(chunks: readonly Float64Array[]): Float64Array {
  const whole = new Float64Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}
