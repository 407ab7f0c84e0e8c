import type { Clock } from '../drivers/clock.js';
import type { Format } from '../drivers/formats/decoder.js';
import { type Delivery, Intake } from '../drivers/intake.js';
import { describeUntimely } from '../drivers/reports.js';
import { sampleOf } from '../drivers/text.js';
import type { Frame, InputEvents, LinkStatus } from '../drivers/transport.js';
import type { Batch, Rejection } from '../runtime/input/batch.js';
import type { Untimely } from '../runtime/input/source.js';
import { describeTransport, type InputSetup } from './config/setup.js';
import { LinkWatch } from './link-watch.js';
import { type Log, Troubles } from './log.js';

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
    const { stream, sources, transport } = setup;
    const label = `${stream.name} from ${describeTransport(transport)}`;
    this.#host = host;
    this.link = new LinkWatch(label, clock, log);
    this.rejected = new Troubles(clock, log);
    this.#untimely = new Troubles(clock, log);
    this.#warnings = new Troubles(clock, log);
    this.#intake = new Intake<Delivery>({
      stream,
      format,
      sources,
      arrivalMs: () => clock.read().wallMs,
      onBatch: (batch, origins) => this.#push(batch, origins),
      onRejected: (rejection, { frame, topic }) => this.onRejected(rejection, frame, topic),
      onWarning: (message) => this.#warnings.add('warning', () => `${label}: ${message}`),
    });
  }

  readonly onStatus = (status: LinkStatus): void => this.link.onStatus(status);

  onFrame(frame: Frame, topic?: string): void {
    const { transport } = this.setup;
    const captures = transport.kind === 'mqtt' ? transport.topic.match(topic ?? '') : [];
    if (captures === undefined) {
      this.onRejected({ reason: 'bad-topic', detail: 'the text around a capture does not match' }, frame, topic);
      return;
    }
    this.#intake.take({ frame, topic, captures });
    this.#host.wake();
  }

  onRejected({ reason, detail }: Rejection, frame: Frame, topic?: string): void {
    this.rejected.add(reason, () => this.#report(`rejected as ${reason}: ${detail}`, { frame, topic }));
  }

  flush(): void {
    this.#intake.flush();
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
