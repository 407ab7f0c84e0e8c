import { SECOND_MS } from '../../../runtime/time.js';
import type { Pace } from '../../outbox/pace.js';
import { LANES } from '../link.js';
import type { LinkHost } from './host.js';
import type { Caller, Line } from './line.js';
import { MessageSize } from './message-size.js';
import type { ParcelStore } from './parcel-store.js';
import { cut } from './pieces.js';
import { type Flight, SendWindow } from './window.js';
import { ENVELOPE_BYTES, MESSAGE_BYTES, PARCELS_A_MESSAGE_MAX, type WireParcel, writeUp } from './wire.js';

/** Beyond the time that the parent may take to commit. */
const RESEND_MS = { first: SECOND_MS, most: 30 * SECOND_MS };

/** One message on its way out, a piece at a time. */
interface Sending {
  readonly flights: readonly Flight[];
  readonly payloads: Iterator<Buffer, void>;
  next: Buffer;
}

/**
 * Sends what has been committed until it is acknowledged. Alerts go again by the clock. The rest do so only once something
 * sent after them has been answered, which spares a link that is slow or dead. Memory: the window's ids, and one message.
 */
export class Dispatch {
  resentCount = 0;
  #sending: Sending | undefined;
  #size = new MessageSize();
  #lossNotedMs = -Infinity;
  /** When the latest parcel to have arrived was sent. */
  #passedMs = -Infinity;
  readonly #window = new SendWindow();
  readonly #parcels: ParcelStore;
  readonly #pace: Pace;
  readonly #caller: Caller;
  readonly #host: LinkHost;

  constructor(parcels: ParcelStore, pace: Pace, caller: Caller, host: LinkHost) {
    [this.#parcels, this.#pace, this.#caller, this.#host] = [parcels, pace, caller, host];
    this.rewind();
  }

  /** All that waits is to be sent, as if none of it had been. */
  rewind(): void {
    this.#sending = undefined;
    this.#window.rewind(this.#parcels);
  }

  changeLine(): void {
    this.#size = new MessageSize();
    this.rewind();
  }

  /** It is not to be sent again. */
  forget(id: number): void {
    this.#window.remove(id);
  }

  /** The parent has it. */
  noteArrival(id: number): void {
    const flight = this.#window.remove(id);
    if (flight === undefined) return;
    this.#size.noteDelivered(flight.payloadBytes);
    // Of one that was sent twice, it may be the first copy that came.
    if (flight.tries === 1) this.#passedMs = Math.max(this.#passedMs, flight.sentMs);
  }

  noteHangUp(): void {
    this.#noteLoss([...this.#window.flights.values()]);
    this.rewind();
  }

  /** Returns how long it can wait. */
  turn(line: Line): number {
    if (!line.isKnown || line.isLoop) return Infinity;
    this.#window.fill(this.#parcels);
    if (this.#window.flights.size === 0) return Infinity;
    const due = this.#takeDue(line);
    this.#noteLoss(due);
    const alerts = due.filter(({ lane }) => lane === 'alerts');
    const others = due.slice(alerts.length);
    while (alerts.length > 0) for (const sending = this.#pack(alerts, line); this.#advance(sending, line); );
    let waitMs = Infinity;
    while (line.isUpToDate && !line.port.isBusy && (this.#sending !== undefined || others.length > 0)) {
      this.#sending ??= this.#pack(others, line);
      const pauseMs = this.#pace.waitMs(this.#sending.next.length);
      if (pauseMs > 0) waitMs = pauseMs;
      if (pauseMs > 0) break;
      if (!this.#advance(this.#sending, line)) this.#sending = undefined;
    }
    const nowMs = this.#nowMs();
    for (const { dueMs } of this.#window.flights.values()) if (dueMs > nowMs) waitMs = Math.min(waitMs, dueMs - nowMs);
    return waitMs;
  }

  #takeDue(line: Line): Flight[] {
    const [nowMs, due] = [this.#nowMs(), [] as Flight[]];
    for (const flight of this.#window.flights.values()) {
      if (flight.dueMs > nowMs) continue;
      if (flight.tries === 0 || flight.lane === 'alerts' || Math.max(this.#passedMs, line.passedMs) > flight.sentMs)
        due.push(flight);
      else line.wantAnswer();
    }
    return due.sort((one, other) => one.rank - other.rank || one.id - other.id);
  }

  /** Each round of sending counts once. */
  #noteLoss(flights: readonly Flight[]): void {
    const lost = flights.filter(({ sentMs }) => sentMs >= this.#lossNotedMs && sentMs > -Infinity);
    if (lost.length === 0) return;
    this.#lossNotedMs = this.#nowMs();
    this.#size.noteLost(Math.max(...lost.map(({ payloadBytes }) => payloadBytes)), this.#lossNotedMs);
  }

  /** Takes as many from the head of the queue as fit in a message, and at least one. */
  #pack(queue: Flight[], line: Line): Sending {
    const learnt = Math.min(this.#size.limitAt(this.#nowMs()), this.#pace.listBytesMax);
    const bytesMax = Math.min(line.port.payloadBytesMax, Math.max(MESSAGE_BYTES.least, learnt));
    let [count, bytes] = [1, 2 * ENVELOPE_BYTES + queue[0].bytes];
    while (count < Math.min(queue.length, PARCELS_A_MESSAGE_MAX)) {
      bytes += ENVELOPE_BYTES + queue[count].bytes;
      if (bytes > bytesMax) break;
      count++;
    }
    const flights = queue.splice(0, count);
    const parcels = flights.flatMap((flight): WireParcel[] => {
      const body = this.#parcels.read(flight.id)?.body;
      flight.dueMs = Infinity;
      return body === undefined ? [] : [[flight.id, LANES.indexOf(flight.lane), body]];
    });
    // With no mark, a message that goes in pieces is the same at each try.
    const mark = 2 * ENVELOPE_BYTES + flights[0].bytes > bytesMax ? null : this.#caller.mark(line);
    const payloads = cut(writeUp({ boot: this.#caller.boot, mark, parcels }), bytesMax);
    const next = payloads.next().value as Buffer;
    for (const flight of flights) flight.payloadBytes = next.length;
    return { flights, payloads, next };
  }

  /** Sends one payload. Returns whether there are more. */
  #advance(sending: Sending, line: Line): boolean {
    const { flights, payloads, next } = sending;
    const { done, value } = payloads.next();
    for (const flight of flights) flight.sentMs = this.#nowMs();
    const cost = line.publish(next, done ? () => this.#awaitAnswer(flights, line) : undefined);
    this.#pace.spend(cost, flights.length, flights[0].lane === 'alerts');
    if (!done) sending.next = value;
    return !done;
  }

  #awaitAnswer(flights: readonly Flight[], line: Line): void {
    for (const flight of flights) {
      const patienceMs = Math.min(RESEND_MS.most, RESEND_MS.first * 2 ** flight.tries);
      flight.dueMs = this.#nowMs() + (line.greeting?.commitMs ?? 0) + patienceMs;
      if (flight.tries++ > 0) this.resentCount++;
    }
  }

  #nowMs(): number {
    return this.#host.clock.read().monotonicMs;
  }
}
