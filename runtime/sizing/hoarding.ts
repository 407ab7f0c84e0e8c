/** Finds the queries that have to keep every reading for ever. */
import { type Problem, refuse, type Span } from '../errors.js';
import { overPlans, type Plan } from '../planning/plan.js';
import type { Query } from '../planning/query.js';
import { keyLimitsOf } from './domains.js';
import type { Sizes } from './sizes.js';

/** Joined to tables alone, old readings serve only to follow edits. They are given up when memory is short, and little is lost. */
const FOR_TABLES = 'keeps-readings-for-tables';
const FOR_STREAMS = 'keeps-every-reading';

const HINTS: Readonly<Record<string, string>> = {
  [FOR_TABLES]: 'to look something up for each reading, write RSTREAM (SELECT … FROM S [NOW] JOIN …)',
  [FOR_STREAMS]: 'give each stream a window, or say how soon a partner comes: JOIN … ON … WITHIN 10 MINUTES',
};

export function warnOfHoarding({ name, plan }: Query, span: Span, sizes: Sizes): Problem[] {
  const codesIn = overPlans<string[]>((step, of) => [
    ...step.inputs.flatMap((_, place) => (hoards(step, place, sizes) ? codeFor(step, place) : [])),
    // A derived stream that it reads has had its own warning.
    ...new Set(step.inputs.flatMap((input) => (input.kind === 'stream' ? [] : of(input)))),
  ]);
  const codes = codesIn(plan);
  const code = codes.includes(FOR_STREAMS) ? FOR_STREAMS : codes[0];
  return code === undefined
    ? []
    : [
        {
          code,
          span,
          message: `${name} joins a stream with no window, so it has to keep every reading`,
          hint: HINTS[code],
        },
      ];
}

/** What a replay only warns of, a gateway cannot run for long. */
export function refuseHoarding(warnings: readonly Problem[]): void {
  const found = warnings.find(({ code }) => code === FOR_STREAMS);
  if (found !== undefined) refuse(found.code, found.span, found.message, found.hint);
}

function hoards(step: Plan, place: number, sizes: Sizes): boolean {
  const { discipline, streams } = step.inputs[place];
  const { rows, domains } = sizes.of(step.inputs[place]);
  if (discipline !== 'append-only' || streams.length === 0 || keyLimitsOf(domains, rows).keysMax < Infinity)
    return false;
  if (step.kind === 'join')
    return (step.forgets?.[place].afterMs ?? null) === null && !step.forgets?.[place].whenPaired;
  if (step.kind === 'threshold') return place === 0;
  // EXISTS keeps only the different values that it compares.
  return step.kind === 'attach' && (place === 0 ? !step.probes : step.attachment !== 'exists');
}

function codeFor({ inputs }: Plan, place: number): string {
  return inputs.some(({ streams }, other) => other !== place && streams.length > 0) ? FOR_STREAMS : FOR_TABLES;
}
