/** WINDOW_START and WINDOW_END, as functions of NOW and of a window's own constants. */
import { Calendar, type Steps } from '../calendar.js';
import { constant, type Expression } from '../expressions/expression.js';
import type { Value } from '../values.js';
import type { ScalarFunction, ScalarFunctions } from './scalar.js';

/** `next` is the end of the step under way, and `end` that of the last whole one. */
export type Bound = 'start' | 'end' | 'next';

export function boundOf(bound: Bound, now: Expression, { rangeMs, slideMs, zone }: Steps, delayMs: number): Expression {
  const operands = [now, ...[rangeMs, slideMs, delayMs].map((ms) => constant(ms, 'INT')), constant(zone ?? '', 'TEXT')];
  return { kind: 'function', name: `window ${bound}`, operands, type: 'TIMESTAMP' };
}

export function isBound(expression: Expression): boolean {
  return expression.kind === 'function' && expression.name in BOUNDS;
}

function bound(pick: (calendar: Calendar, endMs: number) => number): ScalarFunction {
  const locate = (nowMs: number, [, rangeMs, slideMs, delayMs, zone]: readonly Value[]): [Calendar, number] => {
    const calendar = new Calendar({ rangeMs, slideMs, zone: zone || undefined } as Steps);
    return [calendar, calendar.endAt(nowMs, delayMs as number)];
  };
  return {
    parameters: [],
    returns: 'TIMESTAMP',
    evaluate: (...values: Value[]) => pick(...locate(values[0] as number, values)),
    nextChangeMs(nowMs, constants) {
      const [calendar, endMs] = locate(nowMs, constants);
      return calendar.delayed(calendar.boundaryAfter(endMs), constants[3] as number);
    },
  };
}

/** Named so that no query can call them directly. */
export const BOUNDS: ScalarFunctions = {
  'window start': bound((calendar, endMs) => calendar.startOf(endMs)),
  'window end': bound((_, endMs) => endMs),
  'window next': bound((calendar, endMs) => calendar.boundaryAfter(endMs)),
};
