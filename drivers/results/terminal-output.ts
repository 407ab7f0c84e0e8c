import { type Clock, within } from '../clock.js';
import type { Output, OutputEvents } from '../transport.js';
import { jsonLine } from './json.js';
import { type Heading, tableLines } from './table.js';

const UNREAD_BYTES_MAX = 16 * 1024 * 1024;
/** Lines go out together, since a write for each costs more than making it. */
const GATHERED_LENGTH_MAX = 32 * 1024;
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
  let gathered = { text: '', count: 0 };
  const flush = (): void => {
    const { text, count } = gathered;
    if (count === 0) return;
    gathered = { text: '', count: 0 };
    unreadCount += count;
    stdout.write(text, (error) => {
      if (error) events.onLost(count, 'standard output is closed');
      unreadCount -= count;
      if (unreadCount === 0) onDrained?.();
    });
  };
  stdout.on('error', () => {
    isClosed = true;
  });
  return {
    write(result) {
      if (isClosed) events.onLost(1, 'standard output is closed');
      else if (stdout.writableLength > UNREAD_BYTES_MAX) events.onLost(1, 'nothing is reading standard output');
      else {
        gathered.text += lineOf(result);
        gathered.count++;
        if (gathered.text.length >= GATHERED_LENGTH_MAX) flush();
      }
    },
    flush,
    async close() {
      flush();
      if (unreadCount === 0) return;
      const drained = new Promise<void>((resolve) => {
        onDrained = resolve;
      });
      await within(clock, DRAIN_TIMEOUT_MS, drained);
      if (unreadCount > 0) events.onLost(unreadCount, 'nothing had read them at the stop');
    },
  };
}
