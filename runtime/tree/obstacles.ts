/** Why a query cannot be shared out between gateways, or what is assumed if it is, in words. */
import { mergeableOf } from '../aggregates/calls.js';
import type { BoundStatement, Scan } from '../binding/bound.js';
import { type Problem, refuse, type Span, textOf } from '../errors.js';
import type { Functions } from '../functions/registry.js';
import { hasStep, type Plan } from '../planning/plan.js';
import { firstHolderIn, type Tie, tiesIn } from './spread.js';

export const FORWARD =
  'uplink a stream that only filters the readings, and have this read that: it then runs at the root';
const APART = 'uplink each aggregate as a query of its own, and have this read those: it then runs at the root';

const DOINGS: Readonly<Partial<Record<Plan['kind'], string>>> = {
  window: 'holds a window of readings',
  entries: 'holds a window of readings',
  rows: 'keeps the last ROWS',
  session: 'gathers readings into sessions',
  panes: 'aggregates',
  group: 'aggregates',
  extremes: 'aggregates',
  folded: 'aggregates',
  fill: 'fills in missing rows',
  lag: 'compares a reading with an earlier one',
  tally: 'looks for equal rows',
  top: 'picks rows by LIMIT',
  union: "merges a table's rows with readings",
  net: 'gives the rows that leave',
  rstream: 'repeats the rows that it holds',
};

function doingOf({ kind }: Plan): string {
  return DOINGS[kind] ?? 'looks for readings that match other rows';
}

/** Checks one query. Each method throws a `WeirError` at the first obstacle, and adds what it assumes to `assumptions`. */
export class Obstacles {
  readonly assumptions: Problem[] = [];
  readonly #name: string;
  readonly #span: Span;

  constructor({ text, span }: { text: string; span: Span }) {
    [this.#name, this.#span] = [text, span];
  }

  refuse(reason: string, span: Span = this.#span, hint: string = FORWARD): never {
    return refuse('cannot-split', span, `${this.#name} cannot be split between gateways: ${reason}`, hint);
  }

  /** For what is written above and below a stepped window. */
  checkAggregation({ scans, selects }: BoundStatement, stepped: Scan, functions: Functions): void {
    const other = scans.find((scan) => scan !== stepped && scan.input.plan.streams.length > 0);
    if (other !== undefined)
      this.refuse(
        'it reads streams in two places, and readings that belong together may be on different gateways',
        other.span,
        other.window.kind === 'stepped' ? APART : FORWARD,
      );
    const { name, plan } = stepped.input;
    const holder = firstHolderIn(plan);
    if (holder !== undefined) {
      const hint = name && hasStep(plan, 'panes') ? `uplink ${name} instead: this then runs at the root` : FORWARD;
      this.refuse(`it reads ${name || 'a subquery'}, which ${doingOf(holder)}`, stepped.span, hint);
    }
    const groupings = selects.flatMap(({ grouping }) => grouping ?? []);
    if (groupings.length === 0) this.refuse('nothing aggregates this window', stepped.span);
    const isOfReadings = (from: (typeof selects)[number]['from']): boolean => {
      if (from.kind === 'join') return isOfReadings(from.left) || isOfReadings(from.right);
      if (from.kind === 'scan') return from === stepped;
      return from.query.kind === 'select' && from.query.grouping === undefined && isOfReadings(from.query.from);
    };
    const aggregates = selects.flatMap(({ from, grouping }) => (isOfReadings(from) && grouping?.aggregates) || []);
    for (const { expression } of aggregates) {
      const { span = stepped.span } = expression;
      const definition = mergeableOf(expression, functions);
      if (definition === undefined)
        this.refuse(`of the DISTINCT aggregates only COUNT can be merged, not ${textOf(span)}`, span);
      if (definition.isOrdered && definition.timed === undefined)
        this.refuse(`${textOf(span)} needs its readings in one order, and those of two gateways interleave`, span);
    }
  }

  /** For a plan whose rows must each come of one reading. */
  checkReadings(plan: Plan, span?: Span): void {
    const holder = firstHolderIn(plan);
    if (holder !== undefined) {
      const hint = `aggregate over a window with a SLIDE, or ${FORWARD}`;
      this.refuse(`it ${doingOf(holder)}, and only the aggregates of a window with a SLIDE can be merged`, span, hint);
    }
    for (const tie of tiesIn(plan)) {
      if (!tie.isByKey && tie.declared.length > 0)
        this.refuse(
          `it ${doingOf(tie.step)} that may have another ${tie.declared.join(' and ')}, and be on another gateway`,
          span,
        );
      this.#checkTie(tie);
    }
  }

  /** For a view whose rows must each come of one gateway. */
  checkPooling(plan: Plan): void {
    if (plan.discipline === 'append-only' && !hasStep(plan, 'tally'))
      this.refuse(
        'it holds every reading that there has been',
        undefined,
        'make it a stream, whose rows are forwarded as they come',
      );
    for (const tie of tiesIn(plan)) this.#checkTie(tie);
  }

  #checkTie({ step, keys, declared, isByKey }: Tie): void {
    if (keys.length === 0) {
      const hint = `group or partition it by ${declared.join(' and ') || 'what one gateway alone hears'}, or ${FORWARD}`;
      this.refuse(
        `it ${doingOf(step)} with no key, so each gateway would answer for its own readings alone`,
        undefined,
        hint,
      );
    }
    if (isByKey || this.assumptions.length > 0) return;
    this.assumptions.push({
      code: 'assumes-one-gateway',
      span: this.#span,
      message: `${this.#name} is right at the root only if all the readings of one ${keys.join(' and ')} reach the same gateway`,
      hint:
        declared.length > 0
          ? `if they do not, add ${declared.join(' and ')} to its keys, or aggregate over a window with a SLIDE`
          : 'if they do, say so by declaring that as the KEY of the stream',
    });
  }
}
