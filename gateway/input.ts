import type { Clock } from '../drivers/clock.js';
import type { Dialogue } from '../drivers/dialogue.js';
import type { FileFrame } from '../drivers/files/file-frames.js';
import type { Format } from '../drivers/formats/decoder.js';
import { type Delivery, Intake } from '../drivers/intake.js';
import { describeIntake, describeUntimely } from '../drivers/reports.js';
import { type Frame, sampleOf } from '../drivers/text.js';
import type { InputEvents, LinkStatus } from '../drivers/transport.js';
import type { Batch, Rejection } from '../runtime/input/batch.js';
import type { Untimely } from '../runtime/input/source.js';
import type { PostProblem } from './api/protocol.js';
import { describeTransport, type InputSetup } from './config/setup.js';
import { LinkWatch } from './link-watch.js';
import { type Log, Troubles } from './log.js';

const WARNING_KIND_LENGTH = 24;

export interface InputHost {
  readonly clock: Clock;
  readonly log: Log;
  /** There are readings to flush. */
  wake(): void;
  /** Hands a batch to the engine, and returns the readings that its time left out. */
  push(batch: Batch): readonly Untimely[];
}

/** One entry under `inputs`, running: decodes what its transport brings, and accounts for all that is turned away. */
export class GatewayInput implements InputEvents {
  readonly link: LinkWatch;
  readonly rejected: Troubles;
  /** What has been rejected of the frames that `takeWhole` is taking. */
  #problems: PostProblem[] | undefined;
  readonly #label: string;
  readonly #untimely: Troubles;
  readonly #warnings: Troubles;
  readonly #intake: Intake<Delivery>;
  readonly #host: InputHost;

  constructor(
    readonly setup: InputSetup,
    format: Format,
    host: InputHost,
  ) {
    const { clock, log } = host;
    const { stream, transport } = setup;
    this.#label = `${stream.name} from ${describeTransport(transport)}`;
    this.#host = host;
    this.link = new LinkWatch(this.#label, clock, log);
    this.rejected = new Troubles(clock, log);
    this.#untimely = new Troubles(clock, log);
    this.#warnings = new Troubles(clock, log);
    this.#intake = new Intake<Delivery>({
      decoding: setup,
      format,
      arrivalMs: () => clock.read().wallMs,
      onBatch: (batch, origins) => this.#push(batch, origins),
      onRejected: (rejection, { topic }, frame) => this.onRejected(rejection, frame, topic),
      onWarning: (message) => this.onWarning(message),
    });
  }

  get understoodCount(): number {
    return this.#intake.understoodCount;
  }

  get presenceReadCount(): number {
    return this.#intake.presence?.readCount ?? 0;
  }

  /** When, by the wall clock, a flush will have something to give though nothing arrives. */
  get deadlineMs(): number {
    return this.#intake.presence?.deadlineMs ?? Infinity;
  }

  readonly onStatus = (status: LinkStatus): void => {
    this.link.onStatus(status);
    this.#catchUp();
    this.#intake.presence?.tracker.setLink(status.isUp);
    if (!status.isUp) this.#intake.end();
    this.#host.wake();
  };

  onFrame(frame: Frame, topic?: string): void {
    this.#catchUp();
    this.#intake.take({ frame, topic });
    this.#host.wake();
  }

  /** Takes the frames of one message through to the engine at once, and returns what the decoding rejected. */
  takeWhole(frames: readonly FileFrame[]): PostProblem[] {
    const problems: PostProblem[] = [];
    this.#catchUp();
    this.#problems = problems;
    for (const frame of frames) {
      if (frame.rejection === undefined) this.#intake.take(frame);
      else this.onRejected(frame.rejection, frame.frame);
    }
    this.#intake.endMessage();
    this.#intake.flush();
    this.#problems = undefined;
    return problems;
  }

  converse(): Dialogue | undefined {
    return this.#intake.converse((frame) => {
      this.#catchUp();
      this.#host.wake();
      return { frame };
    });
  }

  /** Kinds go by the first words, so that one warning does not hush another. The rest of it may quote the input. */
  onWarning(message: string): void {
    this.#warnings.add(message.slice(0, WARNING_KIND_LENGTH), () => `${this.#label}: ${message}`);
  }

  onRejected({ reason, detail }: Rejection, frame: Frame, topic?: string): void {
    if (this.#intake.passesOver(topic)) return;
    this.#problems?.push({ reason, detail, sample: sampleOf(frame) });
    this.rejected.add(reason, () => this.#report(`rejected as ${reason}: ${detail}`, { frame, topic }));
  }

  flush(): void {
    this.#catchUp();
    this.#intake.flush();
  }

  /** What it has to add to its stream's totals. */
  describe(): string[] {
    return describeIntake(this.#intake);
  }

  #catchUp(): void {
    this.#intake.presence?.follow(this.#host.clock.read());
  }

  #push(batch: Batch, origins: readonly Delivery[]): void {
    for (const untimely of this.#host.push(batch)) {
      this.#untimely.add(untimely.reason, () => this.#report(describeUntimely(untimely), origins[untimely.reading]));
    }
  }

  #report(what: string, { frame, topic }: Delivery): string {
    const { stream, transport } = this.setup;
    return `${stream.name}: ${what}. From ${topic === undefined ? describeTransport(transport) : sampleOf(topic)}: ${sampleOf(frame)}`;
  }
}
