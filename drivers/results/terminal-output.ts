import { type Clock, within } from '../clock.js';
import type { Output, OutputEvents } from '../transport.js';
import { jsonLine } from './json.js';
import { type Heading, tableLines } from './table.js';

const UNREAD_BYTES_MAX = 16 * 1024 * 1024;
const DRAIN_TIMEOUT_MS = 3000;

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && stream.hasColors();
}

/** Writes to standard output: a table on a terminal and NDJSON elsewhere, unless told. A stalled reader loses results. */
export function openTerminalOutput(
  format: 'json' | 'table' | undefined,
  currentQueries: () => readonly Heading[],
  clock: Clock,
  events: OutputEvents,
): Output {
  const { stdout } = process;
  const isTable = format === undefined ? stdout.isTTY : format === 'table';
  const lineOf = isTable ? tableLines(currentQueries, hasColour(stdout)) : jsonLine;
  let isClosed = false;
  let unreadCount = 0;
  let onDrained: (() => void) | undefined;
  const onWritten = (error: Error | null | undefined): void => {
    if (error) events.onLost(1, 'standard output is closed');
    if (--unreadCount === 0) onDrained?.();
  };
  stdout.on('error', () => {
    isClosed = true;
  });
  return {
    write(result) {
      if (isClosed) events.onLost(1, 'standard output is closed');
      else if (stdout.writableLength > UNREAD_BYTES_MAX) events.onLost(1, 'nothing is reading standard output');
      else {
        unreadCount++;
        stdout.write(lineOf(result), onWritten);
      }
    },
    flush() {},
    async close() {
      if (unreadCount === 0) return;
      const drained = new Promise<void>((resolve) => {
        onDrained = resolve;
      });
      await within(clock, DRAIN_TIMEOUT_MS, drained);
      if (unreadCount > 0) events.onLost(unreadCount, 'nothing had read them at the stop');
    },
  };
}
