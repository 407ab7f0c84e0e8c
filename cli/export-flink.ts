import { type Problem, refuse, WeirError } from '../runtime/errors.js';
import { hasStep } from '../runtime/planning/plan.js';
import { definitionOf, type Program } from '../runtime/planning/program.js';
import { flatQueryOf } from '../runtime/tree/flat-layout.js';
import { EXIT_OK } from './exit.js';
import { PREAMBLE, Script } from './flink/script.js';
import { compileFile, isConfig, printWarnings } from './queries-file.js';

export interface FlinkOptions {
  readonly query?: readonly string[];
  readonly with?: readonly string[];
  readonly timezone?: string;
}

/** Writes to standard output the Flink SQL that merges the flat partials of some queries. */
export async function exportFlink(file: string, { query, timezone, ...options }: FlinkOptions): Promise<number> {
  const setup = isConfig(file) ? (await import('../gateway/config/load.js')).loadSetup(file, { timezone }) : undefined;
  const program = setup?.program ?? compileFile(file, timezone);
  const connector = connectorOf(options.with ?? []);
  const written = setup?.outputs.flatMap(({ partials }) => partials ?? []) ?? [];
  const stepped = program.queries.filter(({ kind, plan }) => kind === 'stream' && hasStep(plan, 'panes'));
  const names = query ?? (written.length > 0 ? written : stepped).map(({ name }) => name);
  if (names.length === 0)
    refuse('not-for-flink', undefined, `${file} has no stream that aggregates over a window with a SLIDE`);

  const scripts = new Set<string>();
  const passedOver: Problem[] = [];
  for (const name of names) {
    try {
      scripts.add(scriptOf(program, name).write(connector));
    } catch (error) {
      if (!(error instanceof WeirError) || query !== undefined) throw error;
      passedOver.push(error);
    }
  }
  if (scripts.size === 0) throw passedOver[0];
  printWarnings(passedOver);
  process.stdout.write(PREAMBLE + [...scripts].join(''));
  return EXIT_OK;
}

function scriptOf(program: Program, name: string): Script {
  const { query, layout } = flatQueryOf(program, name);
  return new Script(query, layout, program.catalog.functions, definitionOf(program, query).name.span);
}

function connectorOf(pairs: readonly string[]): Map<string, string> {
  const options = new Map<string, string>();
  for (const [index, pair] of pairs.entries()) {
    const at = pair.indexOf('=');
    // It is not quoted, since it may be a password.
    if (at < 1) refuse('bad-option', undefined, `--with number ${index + 1} has no key`, 'write it as key=value');
    options.set(pair.slice(0, at), pair.slice(at + 1));
  }
  if (!options.has('connector')) {
    const hint = 'say where they are, as in --with connector=filesystem --with path=/data/partials';
    refuse('bad-option', undefined, 'Flink needs a connector by which to read the partials', hint);
  }
  if (!options.has('format') && !options.has('value.format')) options.set('format', 'json');
  // Otherwise one torn line, or a row of another query, would stop the job at each restart.
  for (const prefix of ['', 'value.']) {
    const leniency = `${prefix}json.ignore-parse-errors`;
    if (options.get(`${prefix}format`) === 'json' && !options.has(leniency)) options.set(leniency, 'true');
  }
  return options;
}
