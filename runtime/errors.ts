/** A user's file, or a piece of text standing in for one. */
export interface SourceText {
  readonly name: string;
  readonly text: string;
}

/** A stretch of a source text, in UTF-16 offsets; `end` is exclusive. */
export interface Span {
  readonly source: SourceText;
  readonly start: number;
  readonly end: number;
}

/** Something wrong or doubtful in what a user wrote. Programs match on `code`; the wording may change. */
export interface Problem {
  readonly code: string;
  readonly message: string;
  /** The way out. */
  readonly hint?: string | undefined;
  readonly span?: Span | undefined;
}

/** A mistake in a query, a config or a call: the user's to mend, unlike a failed `assert`. */
export class WeirError extends Error implements Problem {
  override readonly name: string = 'WeirError';
  readonly code: string;
  readonly hint: string | undefined;
  readonly span: Span | undefined;

  constructor(problem: Problem) {
    super(problem.message);
    this.code = problem.code;
    this.hint = problem.hint;
    this.span = problem.span;
  }
}

export function refuse(code: string, span: Span | undefined, message: string, hint?: string): never {
  throw new WeirError({ code, message, hint, span });
}

/** States an invariant. A failure is our bug: the engine stops the query concerned and reports it. */
export function assert(condition: boolean, invariant: string): asserts condition {
  if (!condition) throw new Error(`internal error: expected that ${invariant}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function spanning(first: Span, last: Span): Span {
  return { source: first.source, start: first.start, end: last.end };
}

export function textOf(span: Span): string {
  return span.source.text.slice(span.start, span.end);
}

const LINE_BREAK = /\r\n?|\n/;
const EXCERPT_REACH = 80;

/** Where a span starts, counting both from 1. */
export function locate(span: Span): { line: number; column: number } {
  const lines = span.source.text.slice(0, span.start).split(LINE_BREAK);
  return { line: lines.length, column: lines[lines.length - 1].length + 1 };
}

/** Renders a problem as a compiler would: the place, the message, the line with the fault underlined, the hint. */
export function describeProblem(problem: Problem, level: 'error' | 'warning' = 'error'): string {
  const { span, hint } = problem;
  const lines = [`${level}: ${problem.message}`];
  if (span !== undefined) {
    const { line, column } = locate(span);
    const skipped = Math.max(0, column - 1 - EXCERPT_REACH);
    const whole = span.source.text.split(LINE_BREAK)[line - 1];
    const excerpt = whole.slice(skipped, column + EXCERPT_REACH).replace(/\p{Cc}/gu, ' ');
    const indent = column - 1 - skipped;
    const underline = '^'.repeat(Math.max(1, Math.min(span.end - span.start, excerpt.length - indent)));
    lines[0] = `${span.source.name}:${line}:${column}: ${lines[0]}`;
    lines.push(`    ${excerpt}`, `    ${' '.repeat(indent)}${underline}`);
  }
  if (hint !== undefined) lines.push(`  hint: ${hint}`);
  return lines.join('\n');
}
