/**
 * A question wants its answer at one instant only, so no row ever has to leave a window: it is in at that instant, or it is
 * not. Rows that never leave need not be kept, which lets a day of readings pass through an aggregate in a few bytes.
 */
import { type Stay, stayOf } from '../calendar.js';
import type { Consumer, Outlet } from '../operators/outlet.js';
import { sendStamped } from '../operators/passing.js';
import { hasStep, isStreamEnd, makePlan, overPlans, type Plan, type Step } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';

/** Stands in the place of a window, or with no `stay` lets every row by. */
export interface Gate {
  readonly input: Plan;
  readonly stay: Stay | undefined;
}

export interface InstantPlan {
  readonly plan: Plan;
  /** By the fingerprint of the step whose rows each is to give. */
  readonly gates: ReadonlyMap<string, Gate>;
}

/** Steps that are `isGiven` are left as they are. Those that are not streams must give all their rows in the first instant. */
export function forOneInstant(root: Plan, isGiven: (plan: Plan) => boolean): InstantPlan {
  const gates = new Map<string, Gate>();
  const gated = (replaced: Plan, gate: Gate): Plan => {
    const plan = makePlan({ kind: 'stream' }, [replaced]);
    gates.set(plan.fingerprint, gate);
    return plan;
  };
  const isSettled = overPlans<boolean>(
    (plan, of) => !isStreamEnd(plan) && (isGiven(plan) || (plan.kind !== 'temporal' && plan.inputs.every(of))),
  );
  /** Whether an input's rows meet all that they ever will as they come. */
  const passes = (inputs: readonly Plan[], place: number): boolean =>
    inputs.every((input, other) => (other === place ? input.discipline === 'append-only' : isSettled(input))) &&
    !isSettled(inputs[place]);

  const rewrite = overPlans<Plan>((plan, of) => {
    if (isGiven(plan)) return plan;
    if (plan.kind === 'entries' || (plan.kind === 'window' && !plan.opens)) {
      const stay = stayOf(plan.kind === 'window' ? plan.lifetime : { ...plan, kind: 'sliding' });
      return gated(plan, { input: of(plan.inputs[0].inputs[0]), stay });
    }
    const inputs = plan.inputs.map(of);
    const remade = (changes: Partial<Step> = {}, from = inputs): Plan =>
      makePlan({ ...stepOf(plan), ...changes } as Step, from, plan.names);
    if (plan.kind === 'extremes') return remade({ kind: 'group', resets: undefined });
    if (plan.kind === 'attach' && passes(inputs, 0)) return remade({ probes: true });
    if (plan.kind === 'join' && inputs.some((_, place) => passes(inputs, place)))
      return remade({ forgets: inputs.map((input) => ({ afterMs: isSettled(input) ? null : 0, whenPaired: false })) });
    // Readings at their own times would have an aggregate give a result for each.
    const [input] = inputs;
    const isEndless = plan.kind === 'group' && plan.resets === undefined && input.discipline === 'append-only';
    return isEndless && !hasStep(input, 'window', 'entries')
      ? remade({}, [gated(input, { input, stay: undefined })])
      : remade();
  });
  return { plan: rewrite(root), gates };
}

function stepOf({ inputs, names, discipline, streams, isUnordered, depth, fingerprint, folded, ...step }: Plan): Step {
  return step;
}

/** Passes on the rows that a gate's window holds at `instantMs`. All between two advances are given one instant. */
export function openGate({ input, stay }: Gate, instantMs: number, outlet: Outlet): Consumer {
  const stride = HEADER_WIDTH + input.names.length;
  const oldestMs = stay?.oldestMs(instantMs) ?? -Infinity;
  let ordinal = 0;
  return {
    begin: (startMs) => outlet.begin(startMs),
    advance: (throughMs) => outlet.advance(throughMs),
    push(rows, start, end) {
      const nextMs = (outlet.throughMs as number) + 1;
      const haveAllEntered = stay === undefined || stay.entersMs(rows[end - stride + TIME]) <= instantMs;
      for (let at = start; at < end; at += stride) {
        if (stay === undefined) outlet.send(nextMs, rows[at + COUNT], rows, at + HEADER_WIDTH);
        else if (rows[at + TIME] >= oldestMs && (haveAllEntered || stay.entersMs(rows[at + TIME]) <= instantMs))
          sendStamped(outlet, nextMs, rows[at + COUNT], rows, at, ordinal++);
      }
    },
  };
}
