import { readTableAt } from '../drivers/files/table-file.js';
import { plural, printable } from '../drivers/text.js';
import { describeTransport, type Setup, type TableSetup } from '../gateway/config/setup.js';
import { loadTable } from '../gateway/table-watch.js';
import type { Problem } from '../runtime/errors.js';
import { namesOf } from '../runtime/names.js';
import type { Program } from '../runtime/planning/compile.js';
import { EXIT_OK } from './exit.js';
import { compileFile, printWarnings } from './queries-file.js';

/** Validates a config with its queries, or queries alone, and lists what they define. */
export async function check(file: string): Promise<number> {
  const isConfig = /\.(ya?ml|json)$/i.test(file);
  const setup = isConfig ? (await import('../gateway/config/load.js')).loadSetup(file) : undefined;
  const program = setup?.program ?? compileFile(file);
  const warnings = [...(setup ?? program).warnings];
  const tableLines = await checkTables(setup?.tables ?? [], warnings);
  printWarnings(warnings);
  const lines = [...describeProgram(program), ...tableLines, ...(setup ? describeWiring(setup) : [])];
  lines.push(`${file} is valid${warnings.length > 0 ? `, with ${plural(warnings.length, 'warning')}` : ''}`);
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
  return EXIT_OK;
}

/** Reads each table's file as a start would, and adds to `warnings`. */
async function checkTables(tables: readonly TableSetup[], warnings: Problem[]): Promise<string[]> {
  const lines: string[] = [];
  for (const setup of tables) {
    const content = await loadTable(setup, readTableAt);
    warnings.push(...content.warnings.map((message) => ({ code: 'table-file', message })));
    lines.push(`input   ${setup.stream.name} from ${setup.path}, with ${plural(content.rowCount, 'row')}`);
  }
  return lines;
}

function describeProgram({ streams, tables, queries }: Program): string[] {
  return [...streams, ...tables, ...queries].map(({ kind, name, columns }) => {
    return `${kind.padEnd(6)}  ${name} (${columns.map((column) => `${column.name} ${column.type}`).join(', ')})`;
  });
}

function describeWiring({ inputs, outputs }: Setup): string[] {
  return [
    ...inputs.map(
      ({ stream, transport, format }) =>
        `input   ${stream.name} from ${describeTransport(transport)}, as ${format.name}`,
    ),
    ...outputs.map(
      ({ queries, transport }) => `output  ${namesOf(queries).join(', ')} to ${describeTransport(transport)}`,
    ),
  ];
}
