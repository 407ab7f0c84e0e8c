/**
 * Turns each subquery into a column attached to the rows that use it.
 *
 * One that only selects rows becomes a match under its correlated conditions. Any other is answered once for each
 * distinct value of the outer columns that it uses, its domain, and matched on those: the method of Neumann and Kemper.
 */
import { type BoundFrom, type BoundQuery, type BoundStatement, conditionsIn, refer } from '../binding/bound.js';
import { refuse, type Span } from '../errors.js';
import {
  columnsIn,
  constant,
  type Expression,
  type ExpressionOf,
  has,
  operation,
  rewrite,
  test,
} from '../expressions/expression.js';
import type { Lowering } from './lowering.js';
import { attach, distinct, isProbe, type Relation, type RelationOf, renamed, withColumn } from './relation.js';

export type Domain = RelationOf<'planned'>;

export interface Planner {
  readonly statement: BoundStatement;
  readonly lowerer: Lowering;
  plan(query: BoundQuery, domain?: Domain): Relation;
  planFrom(from: BoundFrom, span: Span): Relation;
  restrict(rows: Relation, conditions: readonly Expression[], span: Span): Relation;
}

type Subquery = ExpressionOf<'subquery'>;

/** A subquery's rows, the conditions under which one belongs to an outer row, and its first column. */
interface Inner {
  readonly rows: Relation;
  readonly conditions: readonly Expression[];
  readonly value: Expression;
}

const COMPARISONS = ['=', '<', '<=', '>', '>='];

/** `base` is always the outer rows before any subquery was attached: a domain may hold more than is needed. */
export class SubqueryPlanner {
  readonly #planner: Planner;

  constructor(planner: Planner) {
    this.#planner = planner;
  }

  resolve(rows: Relation, base: Relation, expression: Expression): [Relation, Expression] {
    let attached = rows;
    const resolved = rewrite(expression, (part) => {
      if (part.kind !== 'subquery') return undefined;
      const [next, result] = this.#attach(attached, base, part, true);
      attached = next;
      return result;
    });
    return [attached, resolved];
  }

  /** The same for a condition that only has to be true or not, which allows cheaper plans. */
  resolveCondition(rows: Relation, base: Relation, condition: Expression): [Relation, Expression] {
    if (condition.kind === 'subquery') return this.#attach(rows, base, condition, false);
    if (condition.kind !== 'operation' || !COMPARISONS.includes(condition.operator))
      return this.resolve(rows, base, condition);
    // Against a single value, a comparison is a match, and so can use an index in place of visiting every outer row.
    const place = condition.operands.findIndex((operand) => this.#isSingleValue(operand));
    const other = condition.operands[1 - place];
    if (place < 0 || has('subquery', other) || has('now', other)) return this.resolve(rows, base, condition);
    const inner = this.#planInner(condition.operands[place] as Subquery, base);
    return this.#exists(rows, inner.rows, [
      ...inner.conditions,
      { ...condition, operands: condition.operands.with(place, inner.value) },
    ]);
  }

  #isSingleValue(expression: Expression): boolean {
    if (expression.kind !== 'subquery' || expression.use !== 'scalar') return false;
    const query = this.#planner.statement.subqueries[expression.index];
    return query.kind === 'select' && query.grouping?.keys.length === 0;
  }

  #attach(rows: Relation, base: Relation, subquery: Subquery, tellsUnknown: boolean): [Relation, Expression] {
    const { fields } = this.#planner.statement;
    const inner = this.#planInner(subquery, base);
    if (subquery.use === 'exists') return this.#exists(rows, inner.rows, inner.conditions);
    const [right, value] = withColumn(inner.rows, inner.value, fields);
    if (subquery.use === 'scalar') {
      const mark = fields.add('#scalar', value.type);
      return [attach('scalar', rows, right, inner.conditions, { mark, value: value.id }), refer(mark)];
    }
    const [left, subject] = withColumn(...this.resolve(rows, base, subquery.operands[0]), fields);
    const matches = [...inner.conditions, test('=', refer(subject), refer(value))];
    if (!tellsUnknown) return this.#exists(left, right, matches);

    // With no match, IN is unknown if there is a row and it or the subject is NULL.
    const shared: Relation = { kind: 'planned', ...this.#planner.lowerer.just(right, columnsIn(...matches)) };
    const [found, isFound] = this.#exists(left, shared, matches);
    const [flagged, isMissing] = withColumn(shared, test('IS NULL', refer(value)), fields);
    const doubt = test('OR', refer(isMissing), test('IS NULL', refer(subject)));
    const [doubted, isInDoubt] = this.#exists(found, flagged, [...inner.conditions, doubt]);
    const outcomes = [
      isFound,
      constant(true, 'BOOLEAN'),
      isInDoubt,
      constant(null, 'NULL'),
      constant(false, 'BOOLEAN'),
    ];
    return [doubted, operation('CASE', outcomes, 'BOOLEAN')];
  }

  #exists(rows: Relation, right: Relation, conditions: readonly Expression[]): [Relation, Expression] {
    const mark = this.#planner.statement.fields.add('#exists', 'BOOLEAN');
    return [attach('exists', rows, right, conditions, { mark }), refer(mark)];
  }

  #planInner(subquery: Subquery, base: Relation): Inner {
    const planner = this.#planner;
    const { fields, subqueries } = planner.statement;
    const query = subqueries[subquery.index];
    const outer = columnsIn(...subquery.operands.slice(subquery.use === 'in' ? 1 : 0));
    if (outer.length === 0) return { rows: planner.plan(query), conditions: [], value: refer(query.fields[0]) };
    const plain = this.#asPlainSelection(query, subquery.use, outer);
    if (plain !== undefined) return plain;
    if (isProbe(base)) {
      const message = 'an alert on single readings cannot aggregate or limit in a correlated subquery';
      refuse('unsupported', query.span, message, 'put the aggregate in a view with GROUP BY, and join that');
    }
    const domain: Domain = { kind: 'planned', ...planner.lowerer.exactly(distinct(base, outer), outer) };
    const own = outer.map((id) => fields.get(id));
    const copies = own.map(({ name, type }) => fields.add(name, type));
    const answers = renamed(planner.plan(query, domain), own, copies);
    // Inside, the outer ids stood for the domain. They must go out of sight before the outer rows come back into it.
    const visible = [...copies, ...(subquery.use === 'exists' ? [] : [query.fields[0]])].map(({ id }) => id);
    return {
      rows: { kind: 'planned', ...planner.lowerer.exactly(answers, visible) },
      conditions: own.map((field, index) => test('SAME', refer(field), refer(copies[index]))),
      value: refer(query.fields[0]),
    };
  }

  /** For a subquery that uses outer columns only in plain conditions of its WHERE. */
  #asPlainSelection(query: BoundQuery, use: Subquery['use'], outer: readonly number[]): Inner | undefined {
    if (query.kind !== 'select' || query.grouping || query.limit || (query.isDistinct && use === 'scalar'))
      return undefined;
    const isCorrelated = (expression: Expression): boolean => columnsIn(expression).some((id) => outer.includes(id));
    const isPlain = (expression: Expression): boolean => !has('subquery', expression) && !has('now', expression);
    const value = use === 'exists' ? constant(1, 'INT') : query.outputs[0].expression;
    const conditions = query.where.filter(isCorrelated);
    if (conditionsIn(query.from).some(isCorrelated) || isCorrelated(value) || ![value, ...conditions].every(isPlain))
      return undefined;
    const own = query.where.filter((condition) => !isCorrelated(condition));
    return {
      rows: this.#planner.restrict(this.#planner.planFrom(query.from, query.span), own, query.span),
      conditions,
      value,
    };
  }
}
