import type { Hold } from '../../runtime/input/watermark.js';
import type { InputSetup } from '../config/setup.js';
import { Backlog } from './backlog.js';
import type { Identified } from './identities.js';

interface HeldStream {
  readonly name: string;
  readonly backlogs: readonly Backlog[];
  /** One input's backlog is in order, and may move time itself. Another input's fresh readings would make it late. */
  readonly hold: Hold;
  /** Unknown at the start, since the engine may have been restored with a hold on. */
  isHeld?: boolean;
}

/** Holds each stream's time back while one of its inputs waits for a backlog. */
export class Holds {
  readonly #backlogs = new Map<InputSetup, Backlog>();
  readonly #streams: readonly HeldStream[];

  /** `keepsSessions` is false where there is no store. */
  constructor(streams: readonly string[], inputs: readonly Identified[], keepsSessions: boolean, nowMs: number) {
    for (const { setup: input, isNew } of inputs) {
      const { transport, stream, presence } = input;
      const isQueued = keepsSessions && transport.kind === 'mqtt' && transport.qos > 0 && !transport.isEmbedded;
      if (isQueued && stream.timeColumn !== undefined && presence === undefined)
        this.#backlogs.set(input, new Backlog(isNew ? undefined : nowMs, transport.waitMs));
    }
    this.#streams = streams.map((name) => {
      const feeding = inputs.filter(({ setup }) => setup.stream.name === name);
      const backlogs = feeding.flatMap(({ setup }) => this.#backlogs.get(setup) ?? []);
      return { name, backlogs, hold: feeding.length > 1 ? 'all' : 'clock' };
    });
  }

  backlogOf(input: InputSetup): Backlog | undefined {
    return this.#backlogs.get(input);
  }

  /** Calls `hold` for each stream whose hold has changed. */
  review(nowMs: number, hold: (stream: string, hold: Hold | undefined) => void): void {
    for (const stream of this.#streams) {
      for (const backlog of stream.backlogs) backlog.judge(nowMs);
      const isHeld = stream.backlogs.some(({ isAwaited }) => isAwaited);
      if (isHeld !== stream.isHeld) hold(stream.name, isHeld ? stream.hold : undefined);
      stream.isHeld = isHeld;
    }
  }
}
