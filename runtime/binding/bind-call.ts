/** Calls of functions and aggregates. */
import { refuse, type Span, textOf } from '../errors.js';
import {
  canonical,
  columnsIn,
  constant,
  type Expression,
  has,
  numberIn,
  operation,
  test,
} from '../expressions/expression.js';
import type { AggregateFunction, Setting as AggregateSetting } from '../functions/aggregates.js';
import type { ScalarFunction } from '../functions/scalar.js';
import { TIME_UNITS } from '../functions/times.js';
import type { ExpressionSyntax, SyntaxOf } from '../language/syntax.js';
import { suggest } from '../names.js';
import { TimeZone } from '../time-zone.js';
import { idsOf, type Lag, refer, type Scan } from './bound.js';
import { type Clause, isBan, type SelectServices, type Setting } from './clause.js';
import { asTime, type Operand, requireCondition, requireNumber, requireText, unify } from './types.js';

const LAG_DISTANCE_MAX = 1000;

export interface CallContext {
  readonly clause: Clause;
  readonly setting: Setting;
  bind(syntax: ExpressionSyntax, clause: Clause): Operand;
}

/** A call with its canonical name. */
type Call = SyntaxOf<'call'> & { readonly called: string };

export function bindCall(syntax: SyntaxOf<'call'>, context: CallContext): Expression {
  const { functions, nowMs } = context.setting;
  const call = { ...syntax, called: functions.canonicalName(syntax.name.text) };
  const { called, span } = call;
  const aggregate = functions.aggregates.get(called === 'INCREASE' ? 'SUM' : called);
  if (call.over !== undefined && called !== 'LAG' && called !== 'INCREASE') {
    refuse('unsupported', span, 'only LAG and INCREASE take OVER', 'put a window on the stream, and use GROUP BY');
  }
  if (aggregate !== undefined) return bindAggregate(call, aggregate, context);
  if (call.isDistinct || call.filter !== undefined) {
    refuse('wrong-operands', span, 'DISTINCT and FILTER are for aggregates', `remove it from ${called}`);
  }
  switch (called) {
    case 'NOW':
      operandsOf(call, 0, 0, context);
      return nowMs === undefined ? { kind: 'now', type: 'TIMESTAMP', span } : constant(nowMs, 'TIMESTAMP');
    case 'WINDOW_START':
    case 'WINDOW_END':
      operandsOf(call, 0, 0, context);
      return requireSelect(context.clause, called, span).windowBound(called === 'WINDOW_START' ? 0 : 1, span);
    case 'COALESCE': {
      const { expressions, type } = unify(operandsOf(call, 1, Infinity, context), context.setting.zone);
      return operation('COALESCE', expressions, type);
    }
    case 'LAG':
      return bindLag(call, context);
  }
  const scalar = functions.scalars.get(called);
  if (scalar !== undefined) return bindScalar(call, scalar, context);
  return refuse(
    'unknown-function',
    call.name.span,
    `there is no function ${call.name.text}`,
    suggest(called, functions.names),
  );
}

export function requireSelect({ select }: Clause, what: string, span: Span): SelectServices {
  return isBan(select) ? refuse('unsupported', span, `${what} cannot be used in ${select.place}`, select.hint) : select;
}

function operandsOf(
  { called, operands, span }: Call,
  least: number,
  most: number,
  context: CallContext,
  example = new Array(least).fill('column').join(', '),
): Operand[] {
  if (operands === '*' || operands.length < least || operands.length > most) {
    const count = least === most ? `${least}` : most === Infinity ? `${least} or more` : `${least} to ${most}`;
    refuse(
      'wrong-operands',
      span,
      `${called} takes ${count} ${most === 1 ? 'value' : 'values'}`,
      `write ${called}(${example})`,
    );
  }
  return operands.map((operand) => context.bind(operand, context.clause));
}

function bindScalar(
  call: Call,
  { parameters, optional = 0, repeats, returns }: ScalarFunction,
  context: CallContext,
): Expression {
  const { called } = call;
  const { zone } = context.setting;
  const takesZone = parameters.at(-1) === 'zone';
  const given = operandsOf(
    call,
    parameters.length - (takesZone ? 1 : optional),
    repeats ? Infinity : parameters.length,
    context,
  );
  const alike = parameters[0] === 'alike' ? unify(given, zone) : undefined;
  const operands =
    alike?.expressions ??
    given.map((operand, index) => {
      const parameter = parameters[Math.min(index, parameters.length - 1)];
      if (parameter === 'any') return operand.expression;
      if (parameter === 'number') return requireNumber(operand, called);
      if (parameter === 'time') return requireNumber({ ...operand, expression: asTime(operand, zone) }, called);
      checkWord(called === 'DATE_TRUNC' && index === 0 ? 'unit' : parameter, operand);
      return requireText(operand, called);
    });
  if (takesZone && operands.length < parameters.length) operands.push(constant(zone?.name ?? 'UTC', 'TEXT'));
  return {
    kind: 'function',
    name: called,
    operands,
    type: returns === 'first' ? (alike ?? operands[0]).type : returns,
  };
}

/** A misspelt zone or unit would quietly make every result NULL. */
function checkWord(role: string, { expression, span }: Operand): void {
  if (expression.kind !== 'constant' || typeof expression.value !== 'string') return;
  if (role === 'zone') new TimeZone(expression.value, span);
  if (role === 'unit' && !TIME_UNITS.includes(expression.value.toLowerCase())) {
    refuse('wrong-operands', span, `${textOf(span)} is not a unit of time`, suggest(expression.value, TIME_UNITS));
  }
}

function bindAggregate(call: Call, definition: AggregateFunction, outer: CallContext): Expression {
  const { called, span } = call;
  const { aggregates: clause } = outer.clause;
  if (isBan(clause)) refuse('misplaced-aggregate', span, `${called} cannot be used in ${clause.place}`, clause.hint);
  const context = { ...outer, clause };
  const select = requireSelect(clause, called, span);
  const written = definition.parameters.filter((parameter) => parameter !== 'time');
  const { settings = [], example } = definition;
  const count = written.length + settings.length;
  const given = called === 'COUNT' && call.operands === '*' ? [] : operandsOf(call, count, count, context, example);
  const constants = requireSettings(given.splice(written.length), settings, `write ${called}(${example})`);
  let operands = given.map((operand, index) =>
    written[index] === 'number' ? requireNumber(operand, called) : operand.expression,
  );
  const ids = columnsIn(...operands);
  if (ids.length > 0 && ids.every((id) => select.isOuter(id))) {
    refuse(
      'unsupported',
      span,
      `${called} uses only columns of the outer query`,
      'compute it there, in a subquery in FROM',
    );
  }
  if (called === 'INCREASE') operands = [increaseStep(call, operands[0], context)];
  if (call.filter !== undefined) {
    // Every aggregate skips NULL, so a row is left out by making its values NULL.
    const condition = requireCondition(context.bind(call.filter, clause), 'FILTER');
    operands = (operands.length > 0 ? operands : [constant(1, 'INT')]).map((value) =>
      choose(condition, value, constant(null, 'NULL')),
    );
  }
  const type = definition.resultType(operands[0]?.type ?? 'INT');
  if (definition.isOrdered) {
    if (call.isDistinct)
      refuse('wrong-operands', span, `${called} goes by order, and takes no DISTINCT`, 'remove DISTINCT');
    const [time, ordinal] = orderingScan(called, ids, select, span).hidden.map(refer);
    operands = [...operands, ...(definition.parameters.includes('time') ? [time] : []), time, ordinal];
  }
  const name = called === 'INCREASE' ? 'SUM' : called;
  return { kind: 'aggregate', name, operands, isDistinct: call.isDistinct ?? false, constants, type, span };
}

/** Where two settings in a row are of one kind, they are the ends of a range. */
function requireSettings(given: readonly Operand[], settings: readonly AggregateSetting[], hint: string): number[] {
  const values = given.map(({ expression }) => numberIn(expression));
  for (const [index, { least, most, isWhole, rule }] of settings.entries()) {
    const value = values[index];
    const isInOrder = settings[index - 1] !== settings[index] || value > values[index - 1];
    if (!(value >= least && value <= most && isInOrder) || (isWhole && !Number.isInteger(value)))
      refuse('wrong-operands', given[index].span, rule, hint);
  }
  return values;
}

function choose(condition: Expression, value: Expression, otherwise: Expression): Expression {
  return operation('CASE', [condition, value, otherwise], value.type);
}

/** The stream whose order counts: the first that the operands use, or else the first in FROM. */
function orderingScan(called: string, ids: readonly number[], select: SelectServices, span: Span): Scan {
  const streams = select.scans.filter(({ input }) => input.kind === 'stream');
  const scan = streams.find((candidate) => idsOf(candidate).some((id) => ids.includes(id))) ?? streams[0];
  const hint = 'name a stream in the same FROM: views, tables and subqueries have no order';
  return scan ?? refuse('unsupported', span, `${called} needs readings in order`, hint);
}

/** How much a counter rose at one reading. A fall means that it was reset to 0, and a first reading is no rise. */
function increaseStep(call: Call, counter: Expression, context: CallContext): Expression {
  const previous = addLag(call, counter, 1, context, [test('NOT', test('IS NULL', counter))]);
  const rise = operation('-', [counter, operation('COALESCE', [previous, counter], counter.type)], counter.type);
  return choose(test('<', counter, previous), counter, rise);
}

function bindLag(call: Call, context: CallContext): Expression {
  const [operand, steps] = operandsOf(call, 1, 2, context);
  const distance = steps === undefined ? 1 : steps.expression.kind === 'constant' && steps.expression.value;
  if (typeof distance !== 'number' || !Number.isInteger(distance) || distance < 1 || distance > LAG_DISTANCE_MAX) {
    refuse(
      'wrong-operands',
      steps.span,
      `LAG looks back from 1 to ${LAG_DISTANCE_MAX} readings`,
      'write a whole number',
    );
  }
  return addLag(call, operand.expression, distance, context, []);
}

function addLag(
  { called, over, span }: Call,
  operand: Expression,
  distance: number,
  context: CallContext,
  conditions: Expression[],
): Expression {
  const select = requireSelect(context.clause, called, span);
  const scan = orderingScan(called, columnsIn(operand), select, span);
  const bind = (syntax: ExpressionSyntax): Expression => context.bind(syntax, context.clause).expression;
  const declaredKey = scan.input.key?.map((index) => refer(scan.fields[index])) ?? [];
  const keys = over?.partition.map(bind) ?? (called === 'LAG' ? declaredKey : undefined);
  if (![operand, ...(keys ?? [])].every((part) => isOfReading(part, scan))) {
    refuse(
      'unsupported',
      span,
      `${called} works on the columns of one stream`,
      'compute those in a stream of their own, and read that',
    );
  }
  if (over?.order !== undefined) checkOrder(bind(over.order), scan, over.order.span);
  const identify = (lag: Omit<Lag, 'field'>): string =>
    [lag.distance, lag.conditions.length, lag.keys?.map(canonical) ?? 'by group', canonical(lag.operand)].join();
  const wanted = { operand, keys, distance, conditions, span };
  let lag = scan.lags.find((other) => identify(other) === identify(wanted));
  if (lag === undefined) {
    lag = { ...wanted, field: select.fields.add(called === 'LAG' ? textOf(span) : 'previous', operand.type) };
    scan.lags.push(lag);
  }
  return { ...refer(lag.field), span };
}

/** Whether an expression can be computed from one reading of a scan as it comes. */
export function isOfReading(expression: Expression, { fields }: Scan): boolean {
  const isPlain = (['now', 'subquery', 'aggregate'] as const).every((kind) => !has(kind, expression));
  return isPlain && columnsIn(expression).every((id) => fields.some((field) => field.id === id));
}

function checkOrder(order: Expression, { input, fields }: Scan, span: Span): void {
  if (input.timeColumn !== undefined && order.kind === 'column' && order.index === fields[input.timeColumn].id) return;
  refuse('unsupported', span, "readings are always taken in their stream's own order", 'remove ORDER BY');
}
