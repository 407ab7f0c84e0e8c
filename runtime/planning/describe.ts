/** Steps and expressions in words. */
import type { Lifetime, Steps } from '../calendar.js';
import type { Expression } from '../expressions/expression.js';
import { formatDuration } from '../time.js';
import type { Aggregation, Matching, Plan, SortKey } from './plan.js';

type Names = readonly string[];

function describeExpression(expression: Expression, names: Names, isNested = false): string {
  if (expression.kind === 'column') return names[expression.index];
  if (expression.kind === 'now') return 'NOW';
  if (expression.kind === 'constant') {
    const { value } = expression;
    return typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value).toUpperCase();
  }
  const operator = expression.kind === 'operation' ? expression.operator : 'name' in expression ? expression.name : '';
  const isInfix =
    expression.kind === 'operation' && !['CASE', 'CASE OF', 'COALESCE', 'POSSIBLY', 'CERTAINLY'].includes(operator);
  const [first, ...rest] = expression.operands.map((operand) => describeExpression(operand, names, isInfix));
  if (!isInfix) return `${operator}(${[first ?? [], ...rest].flat().join(', ')})`;
  const forms: Record<string, string> = {
    NOT: `NOT ${first}`,
    NEGATE: `-${first}`,
    IN: `${first} IN (${rest.join(', ')})`,
    BETWEEN: `${first} BETWEEN ${rest.join(' AND ')}`,
  };
  const text = forms[operator] ?? [first, operator, ...rest].join(' ');
  return isNested ? `(${text})` : text;
}

function all(expressions: readonly Expression[], names: Names): string[] {
  return expressions.map((expression) => describeExpression(expression, names));
}

function by(columns: readonly number[], names: Names): string {
  return columns.length === 0 ? '' : ` by ${columns.map((index) => names[index]).join(', ')}`;
}

function describeSteps({ rangeMs, slideMs, zone }: Steps): string {
  return `${formatDuration(rangeMs)} every ${formatDuration(slideMs)}${zone ? ` in ${zone}` : ''}`;
}

function describeLifetime(lifetime: Lifetime): string {
  const delay = lifetime.delayMs > 0 ? `, delayed ${formatDuration(lifetime.delayMs)}` : '';
  if (lifetime.kind === 'sliding') return `last ${formatDuration(lifetime.rangeMs)}${delay}`;
  if (lifetime.kind === 'stepped') return describeSteps(lifetime.steps) + delay;
  return `until the next step of ${formatDuration(lifetime.steps.slideMs)}${delay}`;
}

function describeAggregation({ keys, calls }: Aggregation, names: Names): string {
  const called = calls.map(({ name, isDistinct, operands, constants }) => {
    return `${name}(${isDistinct ? 'DISTINCT ' : ''}${[...operands.map(({ index }) => names[index]), ...constants].join(', ') || '*'})`;
  });
  return (called.join(', ') + by(keys, names)).trim();
}

function describeOrder(order: readonly SortKey[], names: Names): string {
  return order.map(({ index, isDescending }) => names[index] + (isDescending ? ' DESC' : '')).join(', ');
}

function describeMatching({ keys, conditions }: Matching, [left, right]: readonly Names[]): string {
  const hashed = keys.map((key) => `${left[key.left]} = ${right[key.right]}`);
  return describeTies(hashed, all(conditions, [...left, ...right]));
}

function describeTies(hashed: readonly string[], checked: readonly string[]): string {
  const parts = [hashed.length > 0 ? `hashed on ${hashed.join(', ')}` : 'no index', ...checked];
  return parts.join('; ');
}

export interface Description {
  readonly detail: string;
  /** What it holds between inputs, if anything. */
  readonly state?: string;
}

export function describeStep(plan: Plan): Description {
  const inputs = plan.inputs.map(({ names }) => names);
  const [names] = inputs;
  switch (plan.kind) {
    case 'source':
      return plan.order === 'time'
        ? { detail: plan.name, state: 'a reorder queue' }
        : { detail: `${plan.name}, as readings arrive` };
    case 'table':
      return { detail: plan.name || 'one empty row', state: 'its rows' };
    case 'filter':
      return { detail: all(plan.conditions, names).join(' AND ') };
    case 'project':
      return { detail: all(plan.expressions, names).join(', ') || 'no columns' };
    case 'temporal':
      return { detail: describeExpression(plan.expression, names), state: 'distinct rows, with a timer each' };
    case 'lag':
      return {
        detail: [describeExpression(plan.operand, names), [...new Set(all(plan.keys, names))].join(', ')]
          .filter(Boolean)
          .join(' by '),
        state: `${plan.distance} for each key`,
      };
    case 'store':
      return { detail: '', state: 'rows, for the longest window on it' };
    case 'window':
      return { detail: describeLifetime(plan.lifetime) };
    case 'rows':
      return {
        detail: `last ${plan.size}${plan.slide > 1 ? ` every ${plan.slide}` : ''}${by(plan.partition, names)}`,
        state: 'those rows',
      };
    case 'session':
      return {
        detail: `gap of ${formatDuration(plan.gapMs)}${by(plan.partition, names)}`,
        state: "each session's rows",
      };
    case 'gathered':
      if (plan.repeats) return { detail: 'each window, merged over the tree, and its revisions' };
      return { detail: plan.steps ? 'each window, merged over the tree' : 'the rows of the gateways below' };
    case 'editions':
      return {
        detail: plan.steps ? 'the newest window, merged over the tree' : 'the rows of the gateways below',
        state: 'those rows',
      };
    case 'verdict':
      return { detail: `one for each reading${by(plan.keys, names)}` };
    case 'panes':
      return {
        detail: `${describeAggregation(plan, names)}; ${describeSteps(plan.steps)}`,
        state: 'a summary for each group and pane',
      };
    case 'group': {
      const keepsRows =
        plan.inputs[0].discipline !== 'append-only' ||
        plan.calls.some(({ isDistinct, name }) => isDistinct || /^(?:MEDIAN|PERCENTILE)/.test(name));
      return {
        detail: describeAggregation(plan, names) + (plan.resets ? '; each day' : ''),
        state: keepsRows ? "each group's operands" : 'a summary for each group',
      };
    }
    case 'entries':
      return { detail: describeLifetime({ ...plan, kind: 'sliding' }) };
    case 'extremes':
      return { detail: describeAggregation(plan, names), state: 'the values that no later one beats' };
    case 'folded':
      return { detail: describeAggregation(plan, names), state: 'a summary for each group and pane' };
    case 'sample':
      return { detail: `only under overload${by(plan.keys, names).replace(' by', ', by')}` };
    case 'fill':
      return { detail: plan.mode, state: 'a row for each key' };
    case 'join': {
      const hashed = plan.classes.map((members) =>
        members.flatMap((index, input) => (index < 0 ? [] : inputs[input][index])).join(' = '),
      );
      const stays = (plan.forgets ?? []).map(({ afterMs, whenPaired }) =>
        [afterMs === null ? [] : `for ${formatDuration(afterMs)}`, whenPaired ? 'until paired' : []]
          .flat()
          .join(' or '),
      );
      const state = `each input's distinct rows${stays.length > 0 ? ` (${stays.map((stay) => stay || 'for ever').join('; ')})` : ''}`;
      return { detail: describeTies(hashed, all(plan.conditions, inputs.flat())), state };
    }
    case 'attach':
      return {
        detail: `${plan.attachment}, ${describeMatching(plan, inputs)}`,
        state: plan.probes ? "the second input's rows" : "both inputs' distinct rows",
      };
    case 'threshold':
      return {
        detail: describeMatching(plan, inputs),
        state: `the first input's rows, by ${describeOrder(plan.order, names)}`,
      };
    case 'tally':
      return { detail: plan.operator + (plan.keepsCopies ? ' ALL' : ''), state: 'a count for each distinct row' };
    case 'top':
      return {
        detail: `first ${plan.limit.count} in order of ${describeOrder(plan.order, names)}${by(plan.partition, names)}`,
        state: 'sorted rows',
      };
    case 'net':
      return { detail: plan.keep === 'all' ? 'changes' : `rows ${plan.keep}`, state: "one instant's changes" };
    case 'rstream':
      return { detail: plan.boundaries.length > 0 ? 'at each boundary' : 'at each arrival', state: 'distinct rows' };
    case 'keep':
      return { detail: '', state: 'distinct rows' };
    case 'reading-alert':
    case 'relation-alert':
      return {
        detail: `for ${formatDuration(plan.holdMs)}${by(plan.keys, names)}`,
        state: plan.kind === 'reading-alert' ? 'keys that are holding or raised' : "each key's rows",
      };
    case 'silence-alert':
      return { detail: `after ${formatDuration(plan.silentMs)}`, state: 'a timer for each key' };
    case 'stamp':
    case 'union':
    case 'stream':
      return { detail: '' };
  }
}
