import {
  type BoundFrom,
  type BoundQuery,
  type BoundSelect,
  type BoundStatement,
  type Definition,
  type Grouping,
  refer,
  type Scan,
} from '../binding/bound.js';
import { refuse, type Span } from '../errors.js';
import { constant, type Expression, has } from '../expressions/expression.js';
import type { Lowerer } from './lower.js';
import { type Domain, SubqueryPlanner } from './plan-subquery.js';
import { attach, covers, distinct, extend, join, type Relation, scanned, where, withColumn } from './relation.js';

/** Puts a bound query into the algebra of relations. Given a domain, it answers it once for each row of that. */
export class QueryPlanner {
  readonly #subqueries: SubqueryPlanner;
  readonly #scan: (scan: Scan) => Relation;

  constructor(
    readonly statement: BoundStatement,
    readonly lowerer: Lowerer,
    scan: (scan: Scan) => Relation = scanned,
  ) {
    this.#subqueries = new SubqueryPlanner(this);
    this.#scan = scan;
  }

  plan(query: BoundQuery, domain?: Domain): Relation {
    const rows = query.kind === 'select' ? this.#planSelect(query, domain) : this.#planSet(query, domain);
    const { order, limit } = query;
    return limit === undefined
      ? rows
      : { kind: 'top', input: rows, partition: domain?.ids ?? [], order, limit, ids: rows.ids };
  }

  planFrom(from: BoundFrom, span: Span, domain?: Domain): Relation {
    if (from.kind !== 'join') {
      const rows = from.kind === 'scan' ? this.#scan(from) : this.plan(from.query);
      return domain === undefined ? rows : join(domain, rows);
    }
    const [left, right] = [this.planFrom(from.left, span, domain), this.planFrom(from.right, span)];
    if (!from.keepsLeft) return this.restrict(join(left, right), from.on, span);
    const own = from.on.filter((condition) => covers(right, condition));
    const shared = from.on.filter((condition) => !own.includes(condition));
    if (shared.some((condition) => has('subquery', condition) || has('now', condition))) {
      const message =
        'in the ON of an outer join, NOW and subqueries can go only with the columns of the optional side';
      refuse('unsupported', span, message, 'move that condition to WHERE, or into a subquery in FROM');
    }
    this.#checkCovered(join(left, right), shared, span);
    return attach('left', left, this.restrict(right, own, span), shared);
  }

  /** Subqueries cost the most, so they see only the rows that the other conditions let through. */
  restrict(rows: Relation, conditions: readonly Expression[], span: Span): Relation {
    this.#checkCovered(rows, conditions, span);
    const base = conditions.filter((condition) => !has('subquery', condition)).reduce(where, rows);
    return conditions
      .filter((condition) => has('subquery', condition))
      .reduce((sofar, condition) => where(...this.#subqueries.resolveCondition(sofar, base, condition)), base);
  }

  #define(base: Relation, definitions: readonly Definition[]): Relation {
    let rows = base;
    const plain = definitions.map(({ field, expression }) => {
      const [attached, resolved] = this.#subqueries.resolve(rows, base, expression);
      rows = attached;
      return { field, expression: resolved };
    });
    return extend(rows, plain);
  }

  #checkCovered(rows: Relation, expressions: readonly Expression[], span: Span): void {
    if (expressions.every((expression) => covers(rows, expression))) return;
    const hint = 'turn it round into a LEFT JOIN, or move the condition to WHERE';
    refuse('unsupported', span, 'the joins before a RIGHT JOIN cannot use columns of an outer query', hint);
  }

  #planSelect(select: BoundSelect, domain: Domain | undefined): Relation {
    const { grouping, span } = select;
    let rows = this.restrict(this.planFrom(select.from, span, domain), select.where, span);
    if (select.isDistinct && grouping === undefined && rows.kind === 'join') rows = { ...rows, ignoresCopies: true };
    if (grouping !== undefined) rows = this.restrict(this.#planGroups(rows, grouping, domain), grouping.having, span);
    rows = this.#define(rows, select.outputs);
    const shown = [...select.fields, ...(grouping?.fill ? [grouping.fill.mark] : [])].map(({ id }) => id);
    return select.isDistinct ? distinct(rows, [...(domain?.ids ?? []), ...shown]) : rows;
  }

  #planGroups(rows: Relation, grouping: Grouping, domain: Domain | undefined): Relation {
    const { fields } = this.statement;
    const { fill } = grouping;
    const needsRowEach = domain !== undefined && grouping.keys.length === 0;
    const operands: Definition[] = [];
    const asColumn = (expression: Expression): Expression => {
      if (expression.kind === 'column' && !needsRowEach) return expression;
      operands.push({ field: fields.add('#operand', expression.type), expression });
      return refer(operands[operands.length - 1].field);
    };
    const aggregates = grouping.aggregates.map(({ field, expression }) => {
      const given = needsRowEach && expression.operands.length === 0 ? [constant(1, 'INT')] : expression.operands;
      return { field, expression: { ...expression, operands: given.map(asColumn) } };
    });
    // FILL has to tell when the one group is empty, and only a group with a key goes away.
    const isKeyed = grouping.keys.length > 0 || fill === undefined;
    const ownKeys = isKeyed ? grouping.keys : [{ field: fields.add('#all', 'INT'), expression: constant(0, 'INT') }];
    const keys = [...new Set([...(domain?.ids ?? []), ...ownKeys.map(({ field }) => field.id)])];
    let input = this.#define(rows, [...ownKeys, ...operands]);
    if (needsRowEach) {
      // An outer row that nothing matches still gets a count of 0. A row of NULLs makes its group, and adds nothing.
      const blanks = extend(
        domain,
        operands.map(({ field }) => ({ field, expression: constant(null, 'NULL') })),
      );
      input = { kind: 'union', inputs: [input, blanks], columns: [blanks.ids, blanks.ids], ids: blanks.ids };
    }
    const ids = [...keys, ...aggregates.map(({ field }) => field.id), ...(fill ? [fill.mark.id] : [])];
    return { kind: 'group', input, keys, aggregates, fill, isSealed: this.lowerer.options.isSplit, ids };
  }

  #planSet(set: Extract<BoundQuery, { kind: 'set' }>, domain: Domain | undefined): Relation {
    const { operator, keepsCopies } = set;
    const { fields } = this.statement;
    const idsOf = (query: BoundQuery): number[] => [...(domain?.ids ?? []), ...query.fields.map(({ id }) => id)];
    const [ids, sides] = [idsOf(set), [set.left, set.right]];
    if (operator === 'UNION') {
      const all: Relation = {
        kind: 'union',
        inputs: sides.map((side) => this.plan(side, domain)),
        columns: sides.map(idsOf),
        ids,
      };
      return keepsCopies ? all : distinct(all, ids);
    }
    const tagged = sides.map((side, tag) => withColumn(this.plan(side, domain), constant(tag, 'INT'), fields));
    const side = fields.add('#side', 'INT').id;
    const columns = sides.map((query, tag) => [...idsOf(query), tagged[tag][1].id]);
    const both: Relation = { kind: 'union', inputs: tagged.map(([rows]) => rows), columns, ids: [...ids, side] };
    return { kind: 'tally', input: both, side, operator, keepsCopies, ids };
  }
}
