import { plural, printable } from '../drivers/text.js';
import { describeTransport, type Setup } from '../gateway/config/setup.js';
import { namesOf } from '../runtime/names.js';
import type { Program } from '../runtime/planning/compile.js';
import { EXIT_OK } from './exit.js';
import { compileFile, printWarnings } from './queries-file.js';

/** Validates a config with its queries, or queries alone, and lists what they define. */
export async function check(file: string): Promise<number> {
  const isConfig = /\.(ya?ml|json)$/i.test(file);
  const setup = isConfig ? (await import('../gateway/config/load.js')).loadSetup(file) : undefined;
  const program = setup?.program ?? compileFile(file);
  const { warnings } = setup ?? program;
  printWarnings(warnings);
  const lines = [...describeProgram(program), ...(setup ? describeWiring(setup) : [])];
  lines.push(`${file} is valid${warnings.length > 0 ? `, with ${plural(warnings.length, 'warning')}` : ''}`);
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
  return EXIT_OK;
}

function describeProgram({ streams, queries }: Program): string[] {
  return [...streams.map((stream) => ({ ...stream, kind: 'stream' })), ...queries].map(({ kind, name, columns }) => {
    return `${kind.padEnd(6)}  ${name} (${columns.map((column) => `${column.name} ${column.type}`).join(', ')})`;
  });
}

function describeWiring({ inputs, outputs }: Setup): string[] {
  return [
    ...inputs.map(
      ({ stream, transport, format }) => `input   ${stream.name} from ${describeTransport(transport)}, as ${format}`,
    ),
    ...outputs.map(
      ({ queries, transport }) => `output  ${namesOf(queries).join(', ')} to ${describeTransport(transport)}`,
    ),
  ];
}
