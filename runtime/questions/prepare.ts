import { bindStatement } from '../binding/bind-query.js';
import { refuse, WeirError } from '../errors.js';
import { parseStatements } from '../language/parse-statements.js';
import { ORDINARY, type QuerySyntax } from '../language/syntax.js';
import { foldName } from '../names.js';
import { Catalog } from '../planning/catalog.js';
import type { Program } from '../planning/compile.js';
import { Lowerer } from '../planning/lower.js';
import { QueryPlanner } from '../planning/plan-query.js';
import { movesInSteps } from '../planning/plan-standing.js';
import type { Query } from '../planning/query.js';
import { reachOf } from '../planning/reach.js';
import { sortKeys } from '../planning/steps.js';
import type { Runner } from '../runner.js';
import { Gatherer } from './gather.js';
import { QUESTION_NAME, type Question } from './question.js';

/** Whether a text starts with a SELECT. What does not parse is not: executing it reports the mistake. */
export function isQuestion(sql: string): boolean {
  try {
    return parseStatements({ name: QUESTION_NAME, text: sql })[0]?.kind === 'question';
  } catch (error) {
    if (error instanceof WeirError) return false;
    throw error;
  }
}

function parseQuestion(sql: string): QuerySyntax {
  const source = { name: QUESTION_NAME, text: sql };
  const [first, second] = parseStatements(source);
  if (first?.kind === 'question' && second === undefined) return first.query;
  const span = (second ?? first)?.span ?? { source, start: 0, end: 0 };
  return refuse('syntax', span, 'a question is one SELECT', 'send other statements by themselves');
}

export function prepare(sql: string, program: Program, runner: Runner): Question {
  const syntax = parseQuestion(sql);
  const { functions, zone, readables } = program.catalog;
  if (syntax.streamOperator !== undefined && syntax.streamOperator !== 'RSTREAM') {
    refuse(
      'unsupported',
      syntax.span,
      `${syntax.streamOperator} needs more than one instant`,
      'follow the query, or remove it',
    );
  }
  const bindAt = (nowMs: number) => bindStatement(syntax, new Catalog(functions, zone, readables, nowMs));
  // NOW is as far as the question's streams have got, and only binding it tells which those are.
  const { scans } = bindAt(0);
  for (const { input, span } of scans) {
    if (program.paused.has(foldName(input.name)))
      refuse('paused', span, `${input.name} is paused`, `RESUME ${input.name}`);
  }
  const completeMs = runner.inputs.completeThroughMs({ streams: scans.flatMap(({ input }) => input.plan.streams) });
  const timeMs = Number.isFinite(completeMs) ? completeMs : (runner.inputs.startMs ?? 0);

  const statement = bindAt(timeMs);
  const { fields, order } = statement.query;
  const lowerer = new Lowerer(statement.fields, functions, {
    isOnce: true,
    lingers: true,
    priority: ORDINARY.priority,
  });
  const ids = [...new Set([...fields, ...order.map(({ field }) => field)].map(({ id }) => id))];
  const lowered = lowerer.exactly(new QueryPlanner(statement, lowerer).plan(statement.query), ids);
  const columns = fields.map(({ name, type }) => ({ name, type }));
  const query: Query = {
    name: QUESTION_NAME,
    kind: 'view',
    columns,
    plan: lowered.plan,
    reach: reachOf(statement),
    isFilled: false,
  };
  const views = scans.flatMap(({ input }) => (input.kind === 'view' ? input.plan : []));
  const { rows, pasts, isPartial } = new Gatherer(query, views, timeMs, runner);
  return {
    query,
    order: sortKeys(lowered, order),
    timeMs,
    rows,
    pasts,
    isPartial,
    texts: runner.pools.texts.export(),
    estimates: runner.pools.estimates.export(),
  };
}

/** A followed query is a stream if it says so or moves in steps, and otherwise a view. */
export function planFollowed(sql: string, { catalog: { functions, zone, readables } }: Program): Query {
  const query = parseQuestion(sql);
  const catalog = new Catalog(functions, zone, [...readables]);
  const kind = query.streamOperator !== undefined || movesInSteps(bindStatement(query, catalog)) ? 'stream' : 'view';
  return catalog.define({ kind, name: { text: QUESTION_NAME, span: query.span }, query, standing: ORDINARY }, () => {});
}
