/** Whether a plan, run on each gateway over that gateway's readings, gives between them what it would over all. */
import { columnsIn } from '../expressions/expression.js';
import { overColumns } from '../planning/origins.js';
import { overPlans, type Plan, type PlanOf, stepsOf } from '../planning/plan.js';

/** A step that sets readings against each other, and so must find on one gateway all that belong together. */
export interface Tie {
  readonly step: Plan;
  /** What they have in common. With nothing, any two may belong together. */
  readonly keys: readonly string[];
  /** The KEY of its stream, which one gateway alone is taken to hear, and whether `keys` include it. */
  readonly declared: readonly string[];
  readonly isByKey: boolean;
}

export function tiesIn(plan: Plan): Tie[] {
  return stepsOf(plan).flatMap((step) => {
    const columns = step.streams.length > 0 ? tyingColumnsOf(step) : undefined;
    return columns === undefined ? [] : tieOf(step, columns);
  });
}

/** The first step, from the bottom, because of which a stream's rows do not each come of one reading as it arrives. */
export function firstHolderIn(plan: Plan): Plan | undefined {
  return stepsOf(plan).find((step) => step.streams.length > 0 && !isPerReading(step));
}

function isPerReading(step: Plan): boolean {
  switch (step.kind) {
    case 'window':
      return isNow(step);
    case 'net':
      return step.keep !== 'lost';
    case 'rstream':
      return step.boundaries.length === 0 && isFleeting()(step.inputs[0]);
    case 'lag':
      return true;
    case 'entries':
      return false;
    default:
      return tyingColumnsOf(step) === undefined;
  }
}

function isNow(step: Plan): boolean {
  const lifetime = step.kind === 'window' ? step.lifetime : undefined;
  return lifetime?.kind === 'sliding' && lifetime.rangeMs === 1 && lifetime.delayMs === 0;
}

/** Whether a relation holds just the readings of the present instant. */
function isFleeting(): (plan: Plan) => boolean {
  return overPlans(
    (plan, of) => plan.streams.length === 0 || isNow(plan) || (plan.kind !== 'source' && plan.inputs.every(of)),
  );
}

/** Columns of the first input that has readings. Undefined for a step that takes each row by itself. */
function tyingColumnsOf(step: Plan): readonly number[] | undefined {
  const timed = [...step.inputs.keys()].filter((place) => step.inputs[place].streams.length > 0);
  const leading = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
  switch (step.kind) {
    case 'lag':
      return columnsIn(...step.keys);
    case 'rows':
    case 'session':
    case 'top':
      return step.partition;
    case 'panes':
    case 'group':
    case 'extremes':
    case 'folded':
      return step.keys;
    case 'fill':
      return leading(step.keyCount);
    case 'tally':
      return leading(step.names.length);
    // Every gateway has the tables, and would give their rows again.
    case 'union':
      return timed.length === step.inputs.length ? undefined : [];
    case 'join': {
      const shared = step.classes.filter((members) => timed.every((place) => members[place] >= 0));
      return timed.length === 1 ? undefined : shared.map((members) => members[timed[0]]);
    }
    case 'attach':
    case 'threshold':
      if (!timed.includes(1)) return undefined;
      return timed.includes(0) ? step.keys.map(({ left }) => left) : [];
    default:
      return undefined;
  }
}

function tieOf(step: Plan, columns: readonly number[]): Tie {
  const input = step.inputs.find(({ streams }) => streams.length > 0) as Plan;
  const keys = columns.filter((column) => varies(input, column));
  const copied = keys.flatMap((column) => copiedColumnsOf(input, column));
  const sources = stepsOf(input).filter((each): each is PlanOf<'source'> => each.kind === 'source');
  const keyed = sources.filter(({ key }) => key.length > 0);
  return {
    step,
    keys: keys.map((column) => input.names[column]),
    declared: keyed[0]?.key.map((column) => keyed[0].names[column]) ?? [],
    isByKey: keyed.some(({ name, key }) => key.every((column) => copied.includes(`${column} ${name}`))),
  };
}

const varies = overColumns<boolean>((origin, plan, _, of) => {
  if (origin.kind === 'copy') return origin.of.some(({ input, column }) => of(input, column));
  return origin.kind !== 'expression' || columnsIn(origin.expression).some((column) => of(plan.inputs[0], column));
});

/** The columns of declared streams whose values a column has, unchanged. */
const copiedColumnsOf = overColumns<string[]>((origin, plan, index, of) => {
  if (plan.kind === 'source') return [`${index} ${plan.name}`];
  return origin.kind === 'copy' ? [...new Set(origin.of.flatMap(({ input, column }) => of(input, column)))] : [];
});
