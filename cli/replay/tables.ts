import { readTable } from '../../drivers/files/table-file.js';
import { plural, printable } from '../../drivers/text.js';
import type { Engine } from '../../runtime/engine.js';
import type { RecordingFile } from './recording.js';

/**
 * Fills a table before time starts, and returns its line for the totals. A bad row fails the run, since every reading
 * that should have met it would give a wrong result.
 */
export async function fillTable(file: RecordingFile, engine: Engine, warn: (message: string) => void): Promise<string> {
  const { name } = file;
  const table = file.decoding.stream;
  const outcome = await readTable(file);
  if ('fault' in outcome) throw new Error(printable(outcome.fault));
  const rejection = engine.replaceTable(table.name, outcome.batches);
  if (rejection !== undefined) throw new Error(printable(`${name}: ${rejection.detail}`));
  for (const warning of outcome.warnings) warn(warning);
  return `${table.name}: ${plural(outcome.rowCount, 'row')}`;
}
