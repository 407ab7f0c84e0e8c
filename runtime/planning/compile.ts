import { bindStream } from '../binding/bind-stream.js';
import { type Problem, refuse } from '../errors.js';
import type { StreamSchema } from '../input/schema.js';
import { parseStatements } from '../language/parse-statements.js';
import type { StandingQuery } from '../language/syntax.js';
import { TimeZone } from '../time-zone.js';
import { Catalog } from './catalog.js';
import type { Query } from './plan.js';
import { planAlert } from './plan-alert.js';
import { netted, planRelation, planStream, reachOf } from './plan-select.js';

export const STATEMENTS_MAX = 500;

/** A queries file, checked and planned. It holds no state, so any number of engines can run one. */
export interface Program {
  readonly streams: readonly StreamSchema[];
  readonly queries: readonly Query[];
  /** What is legal but probably not meant. */
  readonly warnings: readonly Problem[];
}

export interface CompileOptions {
  /** The name that errors give for the text. */
  readonly file?: string | undefined;
  /** The IANA zone of times written without one, in queries and in readings. UTC if left out. */
  readonly timezone?: string | undefined;
}

/** Throws a `WeirError` at the first mistake. */
export function compile(text: string, options: CompileOptions = {}): Program {
  const catalog = new Catalog(options.timezone === undefined ? undefined : new TimeZone(options.timezone));
  const statements = parseStatements({ name: options.file ?? 'queries', text });
  if (statements.length > STATEMENTS_MAX) {
    const { span } = statements[STATEMENTS_MAX].name;
    refuse(
      'too-large',
      span,
      `there are more than ${STATEMENTS_MAX} statements`,
      'let GROUP BY do the work of similar ones',
    );
  }
  for (const statement of statements) {
    catalog.checkUnused(statement.name);
    if (statement.kind === 'declared-stream') catalog.streams.push(bindStream(statement, catalog.zone));
    else
      catalog.queries.push(statement.kind === 'alert' ? planAlert(statement, catalog) : planQuery(statement, catalog));
    for (const { keyword, span } of statement.inert) {
      catalog.warn({ code: 'no-effect', span, message: `${keyword} is accepted, but has no effect in this version` });
    }
  }
  const { streams, queries, warnings } = catalog;
  return { streams, queries, warnings };
}

function planQuery({ name, kind, select }: StandingQuery, catalog: Catalog): Query {
  const selection = catalog.select(select);
  const plan = kind === 'stream' ? planStream(selection) : netted(planRelation(selection), 'all');
  return { name: name.text, kind, columns: selection.columns, plan, reach: reachOf(selection) };
}
