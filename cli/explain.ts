import { drawPlans, explain as explainPlans } from '../runtime/planning/explain.js';
import { EXIT_OK } from './exit.js';
import { compileFile, printWarnings } from './queries-file.js';

/** Shows how each query would run. */
export function explain(queriesFile: string, { format }: { format?: 'text' | 'json' }): number {
  const program = compileFile(queriesFile);
  printWarnings(program.warnings);
  const text = format === 'json' ? JSON.stringify(explainPlans(program), undefined, 2) : drawPlans(program);
  process.stdout.write(`${text.trimEnd()}\n`);
  return EXIT_OK;
}
