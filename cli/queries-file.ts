import { readTextFile } from '../drivers/files/text-file.js';
import { readOrRefuse } from '../drivers/system-errors.js';
import { describeProblem, type Problem } from '../runtime/errors.js';
import { compile, type Program } from '../runtime/planning/compile.js';

export function compileFile(file: string, timezone?: string): Program {
  const text = readOrRefuse(file, readTextFile, 'weir init writes a queries file to start from');
  return compile(text, { file, timezone });
}

export function printWarnings(warnings: readonly Problem[]): void {
  for (const warning of warnings) process.stderr.write(`${describeProblem(warning, 'warning')}\n`);
}

/** For the commands that take either a config or a queries file. */
export function isConfig(file: string): boolean {
  return /\.(ya?ml|json)$/i.test(file);
}
