import type { Query } from '../../runtime/planning/plan.js';
import type { Output, OutputEvents } from '../transport.js';
import { jsonLine } from './json.js';
import { tableLines } from './table.js';

const UNREAD_BYTES_MAX = 16 * 1024 * 1024;

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && stream.hasColors();
}

/** Writes to standard output: a table on a terminal and NDJSON elsewhere, unless told. A stalled reader loses results. */
export function openTerminalOutput(
  format: 'json' | 'table' | undefined,
  queries: readonly Query[],
  events: OutputEvents,
): Output {
  const { stdout } = process;
  const isTable = format === undefined ? stdout.isTTY : format === 'table';
  const lineOf = isTable ? tableLines(queries, hasColour(stdout)) : jsonLine;
  let isClosed = false;
  stdout.on('error', () => {
    isClosed = true;
  });
  return {
    write(result) {
      if (isClosed) events.onLost(1, 'standard output is closed');
      else if (stdout.writableLength > UNREAD_BYTES_MAX) events.onLost(1, 'nothing is reading standard output');
      else stdout.write(lineOf(result));
    },
    flush() {},
    close: async () => {},
  };
}
