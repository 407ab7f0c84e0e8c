/** Programs as they are stored: as the statements that make them. */
import { messageOf, textOf } from '../../runtime/errors.js';
import { parseStatements } from '../../runtime/language/parse-statements.js';
import { foldName } from '../../runtime/names.js';
import { amend, compile, type Program } from '../../runtime/planning/compile.js';
import type { Placement } from '../../runtime/tree/route.js';

interface Written {
  /** As it is spelt in SQL, quotes and all. */
  readonly name: string;
  readonly sql: string;
  readonly isPaused: boolean;
}

/** In order of definition, by folded name. */
type Definitions = readonly (readonly [string, Written])[];

/** All that it takes to make an engine like one that was started. */
export interface Start {
  readonly engineName: string | undefined;
  readonly memoryBytes: number | undefined;
  readonly timezone: string | undefined;
  /** What the queries file said, and what was running, which differ by the statements that the API has been sent. */
  readonly filed: Definitions;
  readonly running: Definitions;
  readonly edits: readonly string[];
  /** Left out, it was in no tree. */
  readonly placement?: Placement | undefined;
}

export function definitionsOf({ definitions, paused }: Program): Definitions {
  return definitions.map(({ name, span }) => {
    const folded = foldName(name.text);
    return [folded, { name: textOf(name.span), sql: textOf(span), isPaused: paused.has(folded) }];
  });
}

export function editsOf({ edits }: Program): string[] {
  return edits.map(({ span }) => textOf(span));
}

/** With all that can change while it runs as it is in this program. */
export function withProgram(start: Start, program: Program): Start {
  const { placement } = program;
  const isAlone =
    placement.fed === undefined && [placement.sent, placement.gathered, placement.reported ?? []].flat().length === 0;
  return { ...start, running: definitionsOf(program), placement: isAlone ? undefined : placement };
}

export function programOf({ running, edits, timezone, placement }: Start): Program {
  const pauses = running.flatMap(([, { name, isPaused }]) => (isPaused ? `PAUSE ${name}` : []));
  return compile([...running.map(([, { sql }]) => sql), ...edits, ...pauses].join(';\n'), { timezone, placement });
}

/**
 * The program of the queries file, with what the API had done to the last one done again. Where the file's own definition
 * has been edited since, the file wins.
 */
export function withAmendments(filed: Program, last: Start, warn: (message: string) => void): Program {
  const [before, running, now] = [last.filed, last.running, definitionsOf(filed)].map((each) => new Map(each));
  const stands = (name: string): boolean => JSON.stringify(before.get(name)) === JSON.stringify(now.get(name));
  const statements = [...running].flatMap(([folded, { name, sql, isPaused }]) => {
    const own = now.get(folded);
    if (!stands(folded)) return [];
    const toggles = isPaused !== (own?.isPaused ?? false);
    return [...(sql === own?.sql ? [] : [sql]), ...(toggles ? [`${isPaused ? 'PAUSE' : 'RESUME'} ${name}`] : [])];
  });
  for (const [folded, { name }] of [...now].reverse())
    if (stands(folded) && !running.has(folded)) statements.push(`DROP ${name}`);
  return statements.reduce((program, sql) => {
    try {
      const [statement] = parseStatements({ name: 'query', text: sql });
      if (statement.kind === 'edit') return program;
      return amend(program, statement.kind === 'create' ? { ...statement, replaces: true } : statement);
    } catch (error) {
      warn(`a statement that the API was sent no longer fits the queries file (${messageOf(error)}): ${sql}`);
      return program;
    }
  }, filed);
}
