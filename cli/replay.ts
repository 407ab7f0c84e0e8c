import { describeCounts } from '../drivers/reports.js';
import { plural, printable } from '../drivers/text.js';
import { UnmatchedKeys } from '../drivers/unmatched.js';
import { Engine } from '../runtime/engine.js';
import type { Untimely } from '../runtime/input/source.js';
import { EXIT_FAILED, EXIT_OK } from './exit.js';
import { Printer } from './printer.js';
import { compileFile, printWarnings } from './queries-file.js';
import { feedInTimeOrder } from './replay/merge.js';
import { type ReplayOptions, resolveFiles, resolveUntil } from './replay/options.js';
import { Progress } from './replay/progress.js';
import { Recording, type RecordingHost } from './replay/recording.js';
import { fillTable } from './replay/tables.js';

/** Runs queries over recorded files. It fails if a query stops, or if a file has lines and none could be read. */
export async function replay(queriesFile: string, options: ReplayOptions): Promise<number> {
  const program = compileFile(queriesFile, options.timezone);
  const untilMs = resolveUntil(options, program);
  const inputs = resolveFiles(options, program);
  const files = inputs.filter(({ stream }) => stream.kind === 'stream');
  printWarnings(program.warnings);

  const progress = new Progress(sum(files.map(({ byteCount }) => byteCount ?? Number.NaN)) || undefined);
  const tell = (line: string): void => {
    progress.erase();
    process.stderr.write(`${printable(line)}\n`);
  };
  let status = EXIT_OK;
  const fail = (message: string): void => {
    status = EXIT_FAILED;
    tell(`error: ${message}`);
  };
  const warn = (message: string): void => tell(`warning: ${message}`);
  // With the clock standing still, only the first few keys are warned of; the totals come at the end.
  const unmatched = new UnmatchedKeys(() => 0, warn);
  const printer = await Printer.create(options.format, program.queries, () => process.stdout.isTTY && progress.erase());
  const untimely: Untimely[] = [];
  const engine = new Engine(program, {
    onResult: (result) => printer.add(result),
    onUntimely: (reading) => untimely.push(reading),
    onUnmatched: (reading) => unmatched.add(reading),
    onStopped: ({ query, reason }) => fail(`${query} has stopped: ${reason}`),
  });
  const host: RecordingHost = {
    untilMs,
    warn,
    push(batch) {
      engine.push(batch);
      return untimely.splice(0);
    },
  };
  for (const { name } of program.streams) {
    if (!files.some(({ stream }) => stream.name === name)) host.warn(`${name} has no --input, so it stays empty`);
  }

  const tableTotals: string[] = [];
  for (const file of inputs) if (file.stream.kind === 'table') tableTotals.push(await fillTable(file, engine, warn));

  const recordings = files.map((file) => new Recording(file, host));
  try {
    await feedInTimeOrder(recordings, engine, (completeThroughMs) => {
      printer.printThrough(completeThroughMs);
      const readings = sum(files.map(({ stream }) => engine.counts(stream.name).received));
      progress.update(sum(recordings.map(({ bytesRead }) => bytesRead)), readings, completeThroughMs);
    });
    if (untilMs === undefined) engine.finish();
    else engine.advance(untilMs);
  } finally {
    printer.printThrough(Infinity);
    progress.erase();
  }

  for (const { file, rejected, beyondCount, order } of recordings) {
    const counts = engine.counts(file.stream.name);
    const parts = [describeCounts(file.stream.name, counts, [rejected])];
    if (order.movedCount > 0) parts.push(`${order.movedCount} moved to a later time`);
    if (beyondCount > 0) parts.push(`${beyondCount} after --until`);
    tell(parts.join(', '));
    if (counts.received + beyondCount === 0 && Object.keys(rejected).length > 0)
      fail(`no line of ${file.name} could be read`);
  }
  for (const line of [...tableTotals, ...unmatched.describeTotals()]) tell(line);
  tell(plural(printer.count, 'result'));
  return status;
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
