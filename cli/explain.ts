import { drawPlans, explain as explainPlans } from '../runtime/planning/explain.js';
import { EXIT_OK } from './exit.js';
import { loadProject } from './project.js';
import { printWarnings } from './queries-file.js';

/** Shows how each query would run. */
export async function explain(
  file: string,
  { format, uplink }: { format?: 'text' | 'json'; uplink?: string },
): Promise<number> {
  const { program, warnings } = await loadProject(file, uplink);
  printWarnings(warnings);
  const text = format === 'json' ? JSON.stringify(explainPlans(program), undefined, 2) : drawPlans(program);
  process.stdout.write(`${text.trimEnd()}\n`);
  return EXIT_OK;
}
