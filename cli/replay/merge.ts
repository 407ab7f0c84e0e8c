import type { Engine } from '../../runtime/engine.js';
import { namesOf } from '../../runtime/names.js';
import type { Recording } from './recording.js';

/**
 * Feeds recordings to an engine in step with each other, so that no stream runs far ahead of the rest.
 * `onStep` hears the instant through which all streams are complete.
 */
export async function feedInTimeOrder(
  recordings: readonly Recording[],
  engine: Engine,
  onStep: (completeThroughMs: number) => void,
): Promise<void> {
  for (const recording of recordings) await recording.read();
  engine.start(Math.min(...recordings.map(({ batch }) => batch?.earliestOnTimeMs() ?? Infinity)));

  const streams = namesOf(engine.program.streams);
  for (let open = stillOpen(recordings); open.length > 0; open = stillOpen(open)) {
    const [next] = open.sort((left, right) => firstMs(left) - firstMs(right));
    next.push();
    // A stream whose files have ended keeps pace with the others, or its windows would stay open until the very end.
    const live = new Set(open.map(({ stream }) => stream));
    const completeThroughMs = Math.min(...[...live].map((stream) => engine.completeThroughMs(stream)));
    for (const stream of streams) {
      if (!live.has(stream) && completeThroughMs > -Infinity) engine.advance(completeThroughMs, stream);
    }
    onStep(completeThroughMs);
    await next.read();
  }
}

function stillOpen(recordings: readonly Recording[]): Recording[] {
  return recordings.filter(({ batch }) => batch !== undefined);
}

function firstMs({ batch }: Recording): number {
  return batch?.timeOf(0) ?? Infinity;
}
