import { type FoundPort, listPorts } from '../drivers/serial/list.js';
import { PERMISSION_ADVICE } from '../drivers/serial/port.js';
import { printable } from '../drivers/text.js';
import { EXIT_OK } from './exit.js';

const NO_PORTS = `No serial ports were found.
Plug the device in, with a cable that carries data, and try again. A container sees a port only if given it with --device.
`;

export async function ports(): Promise<number> {
  return printPorts(await listPorts(), process);
}

type Printer = Record<'stdout' | 'stderr', { write(text: string): unknown }>;

export function printPorts(found: readonly FoundPort[], { stdout, stderr }: Printer): number {
  if (found.length === 0) stderr.write(NO_PORTS);
  for (const { path, stablePaths, description, isPermitted } of found) {
    const notes = stablePaths.map((stable) => `  stable path: ${stable}`);
    if (!isPermitted) notes.push(`  ${PERMISSION_ADVICE}`);
    for (const line of [`${path}  ${description}`.trim(), ...notes]) stdout.write(`${printable(line)}\n`);
  }
  return EXIT_OK;
}
