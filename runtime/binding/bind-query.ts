import { refuse, type Span } from '../errors.js';
import { conjunctsOf, constant, type Expression, operation, test } from '../expressions/expression.js';
import type { FromItem, FromSyntax, Name, QuerySyntax, SelectSyntax } from '../language/syntax.js';
import { findByName } from '../names.js';
import type { Readable } from '../planning/query.js';
import { findColumn } from './bind-schema.js';
import { bindOrder, SelectBinder } from './bind-select.js';
import {
  type BoundFrom,
  type BoundQuery,
  type BoundSelect,
  type BoundStatement,
  Fields,
  refer,
  type Scan,
} from './bound.js';
import type { Setting } from './clause.js';
import { type Outside, Scope } from './scope.js';
import { unify } from './types.js';

/** The streams, tables and views that one statement may read, counting each mention. */
const SCANS_MAX = 64;

/** What a statement can read. */
export interface Environment extends Setting {
  find(name: Name): Readable;
  /** Plans a subquery as a stream of its own, so that it can take a window. */
  derive(query: QuerySyntax): Readable;
  /** A table of one row and no columns, which is what a SELECT with no FROM reads. */
  readonly unit: Readable;
}

export function bindStatement(syntax: QuerySyntax, environment: Environment): BoundStatement {
  const binder = new QueryBinder(environment);
  const query = binder.bindQuery({ ...syntax, streamOperator: undefined }, undefined, true);
  const { fields, subqueries, selects, scans } = binder;
  return { query, fields, subqueries, selects, scans };
}

/** WITHIN is a condition on the times of the readings: those of the stream that is joined, and of each before it. */
function bindWithin(
  { durationMs, span }: { durationMs: number; span: Span },
  sides: readonly BoundFrom[],
): Expression[] {
  const timesIn = (from: BoundFrom): Expression[] => {
    if (from.kind === 'join') return [...timesIn(from.left), ...timesIn(from.right)];
    return from.kind === 'scan' ? from.hidden.slice(0, 1).map(refer) : [];
  };
  const [earlier, [own]] = sides.map(timesIn);
  if (own === undefined || earlier.length === 0)
    refuse(
      'unsupported',
      span,
      'WITHIN needs a named stream on each side',
      'give the subquery a name with CREATE STREAM',
    );
  const shifted = (time: Expression, operator: '+' | '-'): Expression =>
    operation(operator, [time, constant(durationMs, 'INT')], 'TIMESTAMP');
  return earlier.map((time) => test('BETWEEN', own, shifted(time, '-'), shifted(time, '+')));
}

/** Binds the structure of a statement's queries: set operations, FROM, and the nesting of scopes. */
class QueryBinder {
  readonly fields = new Fields();
  readonly subqueries: BoundQuery[] = [];
  readonly selects: BoundSelect[] = [];
  readonly scans: Scan[] = [];
  readonly #environment: Environment;

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  /** Only where `isNamed` can anything refer to the result's columns, so only there must their names differ. */
  bindQuery(syntax: QuerySyntax, outside: Outside | undefined, isNamed: boolean): BoundQuery {
    if (syntax.streamOperator !== undefined) {
      const hint = 'put it around the whole query, or use it in FROM';
      refuse('unsupported', syntax.span, `${syntax.streamOperator} cannot be used here`, hint);
    }
    if (syntax.kind === 'select') return this.#bindSelect(syntax, outside, isNamed);
    const { operator, keepsCopies, limit, span } = syntax;
    const left = this.bindQuery(syntax.left, outside, isNamed);
    const right = this.bindQuery(syntax.right, outside, false);
    if (left.fields.length !== right.fields.length) {
      const message = `the sides of ${operator} have ${left.fields.length} and ${right.fields.length} columns`;
      refuse('wrong-operands', right.span, message, 'select the same columns on both, in the same order');
    }
    const fields = left.fields.map(({ name }, index) => {
      const sides = [left, right].map((side) => ({ expression: refer(side.fields[index]), span: side.span }));
      return this.fields.add(name, unify(sides, undefined).type);
    });
    const order = bindOrder(syntax.orderBy, fields, (item) =>
      refuse(
        'unknown-column',
        item.span,
        `${operator} is ordered by its own columns`,
        'give the name or position of one',
      ),
    );
    return { kind: 'set', operator, keepsCopies, left, right, fields, order, limit, span };
  }

  #bindSelect(syntax: SelectSyntax, outside: Outside | undefined, isNamed: boolean): BoundSelect {
    const scope = new Scope(outside);
    const binder = new SelectBinder(scope, this.fields, this.#environment, (query) => {
      const used: Outside['used'] = new Map();
      const bound = this.bindQuery(query, { scope, used }, false);
      return { index: this.subqueries.push(bound) - 1, fields: bound.fields, outer: [...used.values()] };
    });
    const from = syntax.from
      ? this.#bindFrom(syntax.from, binder)
      : this.#scan(this.#environment.unit, undefined, syntax.span, binder);
    const select = binder.bind(syntax, from, isNamed);
    this.selects.push(select);
    return select;
  }

  #bindFrom(syntax: FromSyntax, binder: SelectBinder): BoundFrom {
    if (syntax.kind !== 'join') return this.#bindItem(syntax, binder);
    const sides = [this.#bindFrom(syntax.left, binder), this.#bindItem(syntax.right, binder)];
    const on: Expression[] = conjunctsOf(syntax.on && binder.bindRowCondition(syntax.on, 'ON'));
    if (syntax.within !== undefined) on.push(...bindWithin(syntax.within, sides));
    const [left, right] = syntax.keeps === 'right' ? sides.reverse() : sides;
    return { kind: 'join', keepsLeft: syntax.keeps !== undefined, left, right, on };
  }

  #bindItem(item: FromItem, binder: SelectBinder): BoundFrom {
    if (item.kind === 'named') return this.#scan(this.#environment.find(item.name), item, item.span, binder);
    if (item.window !== undefined || item.query.streamOperator !== undefined) {
      return this.#scan(this.#environment.derive(item.query), item, item.span, binder);
    }
    // The outer query's columns are in sight only so that using one can be explained.
    const outside = binder.scope.outside && { scope: binder.scope.outside.scope, used: new Map() };
    const query = this.bindQuery(item.query, outside, true);
    for (const { span } of outside?.used.values() ?? []) {
      refuse(
        'unsupported',
        span,
        'a subquery in FROM cannot use columns of an outer query',
        'move this condition out of it',
      );
    }
    this.#addTable(binder.scope, item.alias?.text ?? '', query.fields, item.span);
    return { kind: 'query', query };
  }

  #scan(input: Readable, item: FromItem | undefined, span: Span, binder: SelectBinder): Scan {
    if (this.scans.length === SCANS_MAX) {
      refuse(
        'too-large',
        span,
        `a statement reads at most ${SCANS_MAX} streams, tables and views`,
        'split it into views',
      );
    }
    const written = item?.window;
    if (written !== undefined && input.kind !== 'stream') {
      const hint = `a ${input.kind} has no times: remove the window, or read ISTREAM (SELECT * FROM ${input.name})`;
      refuse('wrong-type', span, `${input.name} is a ${input.kind}, and only a stream takes a window`, hint);
    }
    const name = item?.alias?.text ?? input.name;
    const fields = input.columns.map((column) => this.fields.add(column.name, column.type, name));
    this.#addTable(binder.scope, name, fields, span);
    const partition = (written?.partition ?? []).map((column) => findColumn(input, column));
    const hiddenNames =
      input.kind !== 'stream' ? [] : ['time', 'ordinal', ...(written?.kind === 'session' ? ['start', 'end'] : [])];
    const hidden = hiddenNames.map((role) => this.fields.add(`#${role}`, role === 'ordinal' ? 'INT' : 'TIMESTAMP'));
    const window =
      written?.kind === 'today' ? { ...written, zone: written.zone ?? this.#environment.zone?.name } : written;
    const scan: Scan = {
      kind: 'scan',
      input,
      window: window ?? { kind: 'unbounded' },
      partition,
      fields,
      lags: [],
      hidden,
      span,
    };
    this.scans.push(scan);
    binder.addScan(scan, written?.fill);
    return scan;
  }

  #addTable(scope: Scope, name: string, fields: Scan['fields'], span: Span): void {
    if (name !== '' && findByName(scope.tables, name) !== undefined) {
      refuse('duplicate-name', span, `${name} is in this FROM twice`, `give each a name of its own: ${name} AS other`);
    }
    scope.tables.push({ name, fields });
  }
}
