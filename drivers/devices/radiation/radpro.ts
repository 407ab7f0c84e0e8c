/**
 * Counters that run the Rad Pro firmware. Requests and replies are lines of text, and a reply does not name its request:
 *
 *     GET tubePulseCount
 *     OK 1500
 *
 * `cpm` is the counter's own average, and `cps` is the rise of its lifetime count of pulses. What is replayed is such a
 * talk, with or without its requests, or the reply to `GET datalog`.
 */
import { SECOND_MS } from '../../../runtime/time.js';
import type { Dialogue } from '../../dialogue.js';
import type { Decoder } from '../../formats/decoder.js';
import { type Frame, textOfFrame } from '../../text.js';
import type { Device, Records } from '../device.js';
import { Pacer, repeat } from './rounds.js';
import { COUNTER, ratesOf, type Tube } from './tube.js';

const REPLY_MS = SECOND_MS;
const TRIES = 3;
/** No tube counts this fast, so a greater rise is a count that was set. */
const CPS_MAX = 100_000;
/** The second is the name before firmware 2.1.1. */
const SENSITIVITY_NAMES = ['tubeSensitivity', 'tubeConversionFactor'];
const COMPENSATION = 'tubeDeadTimeCompensation';

/** Noise may come before it. */
const REPLY = /(?:OK ([ -~]+)|ERROR)\r?\n/;
const WHOLE = /^\d{1,10}$/;
const DECIMAL = /^\d{1,10}(?:\.\d{1,10})?$/;
const IDENTITY = /;Rad Pro/;
const LOG_HEADER = 'time,tubePulseCount';
const LOG_RECORD = /^(\d{1,10}),(\d{1,10})$/;

/** Turns a lifetime count into a rate. */
class Pulses {
  #last: { count: number; seconds: number } | undefined;

  forget(): void {
    this.#last = undefined;
  }

  /** The mean a second since the last count. Null for a first count, and undefined for one that cannot follow. */
  rise(count: number, seconds: number): number | null | undefined {
    const last = this.#last;
    this.#last = { count, seconds };
    if (last === undefined) return null;
    // A wrap at 2³² comes out as the small rise that it is, and a reset as a huge one.
    const cps = ((count - last.count) >>> 0) / Math.max(1, Math.round(seconds - last.seconds));
    if (cps <= CPS_MAX && seconds >= last.seconds && (count >= last.count || last.count >= 2 ** 31)) return cps;
    // It may only have lost a digit on the wire, and the next count would then look like a burst.
    this.forget();
    return undefined;
  }
}

class RadProDecoder implements Decoder {
  #sensitivity: number | undefined;
  #isRateCorrected = false;
  /** In a recording: what the next reply answers, a rate that waits for its count, and how many counts there were. */
  #request: string | undefined;
  #heldCpm: number | undefined;
  #seconds = 0;
  readonly #pulses = new Pulses();
  readonly #records: Records;
  readonly #tube: Tube;

  constructor(records: Records, tube: Tube) {
    this.#records = records;
    this.#tube = tube;
  }

  *converse(): Dialogue {
    if (!(yield* this.#insist('deviceId', IDENTITY))) return 'no Rad Pro counter answers';
    let sensitivity: string | null | undefined = null;
    for (const name of SENSITIVITY_NAMES) if (sensitivity === null) sensitivity = yield* this.#insist(name, DECIMAL);
    const compensation = this.#tube.deadTime ? yield* this.#insist(COMPENSATION, DECIMAL) : null;
    if (sensitivity === undefined || compensation === undefined) return 'the counter does not tell its settings';
    this.#sensitivity = Number(sensitivity) || undefined;
    this.#isRateCorrected = Number(compensation) > 0;
    if (this.#isRateCorrected) this.#records.warn('the counter corrects for dead time itself, so deadTime is not used');
    this.#pulses.forget();
    yield* this.#askCps();
    const pacer = new Pacer(this.#records);
    return yield* repeat(() => this.#poll(pacer));
  }

  decode(frame: Frame): void {
    const line = textOfFrame(frame).trim();
    const request = this.#request;
    this.#request = /^GET (\w+)/.exec(line)?.[1];
    if (this.#request !== undefined) return;
    if (line === 'ERROR') this.#request = request === SENSITIVITY_NAMES[0] ? SENSITIVITY_NAMES[1] : undefined;
    else if (line.startsWith(`OK ${LOG_HEADER}`)) this.#readLog(line.split(';').slice(1));
    // With no requests to go by, the replies are taken to come in the order in which Weir asks.
    else if (IDENTITY.test(line)) this.#request = SENSITIVITY_NAMES[0];
    else if (line.startsWith('OK ')) this.#readReply(request, line.slice(3));
    else this.#records.reject({ reason: 'bad-line', detail: 'expected GET, OK or ERROR' });
  }

  end(): void {
    if (this.#heldCpm !== undefined) this.#add(null, this.#heldCpm);
    this.#heldCpm = undefined;
  }

  *#poll(pacer: Pacer): Dialogue<boolean> {
    yield* pacer.wait();
    const { value: cpm } = yield* this.#ask('tubeRate', DECIMAL);
    const cps = cpm ? yield* this.#askCps() : undefined;
    if (cps !== undefined) this.#add(cps, Number(cpm));
    return cps !== undefined;
  }

  *#askCps(): Dialogue<number | null | undefined> {
    const { value, atMs } = yield* this.#ask('tubePulseCount', WHOLE);
    return value ? this.#cpsOf(Number(value), atMs / SECOND_MS) : undefined;
  }

  /** For what a counter may not know: null if it says ERROR, and undefined if it makes no sense. */
  *#insist(name: string, shape: RegExp): Dialogue<string | null | undefined> {
    let value: string | null | undefined;
    for (let tries = 0; tries < TRIES && value === undefined; tries++)
      ({ value } = yield* this.#ask(name, shape, name !== 'deviceId'));
    return value;
  }

  /** The value is null for an ERROR that `mayBeUnknown` allows, and undefined for a reply that has been rejected. */
  *#ask(
    name: string,
    shape: RegExp,
    mayBeUnknown = false,
  ): Dialogue<{ value: string | null | undefined; atMs: number }> {
    const isWhole = (bytes: Uint8Array): boolean => REPLY.test(textOfFrame(bytes));
    const { bytes, atMs } = yield { send: `GET ${name}\r\n`, waitMs: REPLY_MS, isWhole };
    const [reply, value = null] = REPLY.exec(textOfFrame(bytes)) ?? [];
    if (value === null ? reply !== undefined && mayBeUnknown : shape.test(value)) return { value, atMs };
    this.#records.reject({
      reason: bytes.length === 0 ? 'no-reply' : 'bad-reply',
      detail: `GET ${name} gave no value`,
    });
    return { value: undefined, atMs };
  }

  #readReply(request: string | undefined, value: string): void {
    // Of the numbers that Weir asks for, a count has no decimals, a dead time has seven, and a rate has three.
    const name = request ?? (WHOLE.test(value) ? 'tubePulseCount' : /\.\d{7}$/.test(value) ? COMPENSATION : 'tubeRate');
    if (!['tubePulseCount', 'tubeRate', COMPENSATION, ...SENSITIVITY_NAMES].includes(name)) {
      this.#records.idle();
    } else if (!(name === 'tubePulseCount' ? WHOLE : DECIMAL).test(value)) {
      this.#records.reject({ reason: 'bad-reply', detail: `expected a number for ${name}` });
    } else if (name === 'tubePulseCount') {
      const cps = this.#cpsOf(Number(value), this.#seconds++);
      if (cps !== null || this.#heldCpm !== undefined) this.#add(cps, this.#heldCpm);
      this.#heldCpm = undefined;
    } else if (name === 'tubeRate') {
      this.end();
      this.#heldCpm = Number(value);
    } else if (name === COMPENSATION) {
      this.#isRateCorrected = Number(value) > 0;
    } else {
      this.#sensitivity = Number(value) || undefined;
    }
  }

  /** An empty record marks where logging began anew. */
  #readLog(entries: readonly string[]): void {
    this.#pulses.forget();
    for (const entry of entries) {
      const [, seconds, count] = LOG_RECORD.exec(entry) ?? [];
      if (entry === '') {
        this.#pulses.forget();
      } else if (count === undefined) {
        this.#records.reject({ reason: 'bad-record', detail: `expected ${LOG_HEADER}` }, entry);
      } else {
        const cps = this.#cpsOf(Number(count), Number(seconds));
        if (cps !== null) this.#add(cps, undefined, new Date(Number(seconds) * SECOND_MS));
      }
    }
  }

  #cpsOf(count: number, seconds: number): number | null {
    const cps = this.#pulses.rise(count, seconds);
    if (cps === undefined)
      this.#records.reject(
        { reason: 'count-reset', detail: 'the count of pulses does not follow the last' },
        `${count}`,
      );
    return cps ?? null;
  }

  /** Without the counter's own rate, that of the pulses serves. */
  #add(cps: number | null, ownCpm: number | undefined, time?: Date): void {
    const cpmPerUsvh = this.#tube.cpmPerUsvh ?? this.#sensitivity;
    const deadTime = ownCpm !== undefined && this.#isRateCorrected ? 0 : this.#tube.deadTime;
    if (cpmPerUsvh === undefined) this.#records.warn("the tube's factor is unknown, so usvh is NULL; set cpmPerUsvh");
    this.#records.add({ cps, ...ratesOf(ownCpm ?? Number(cps) * 60, { cpmPerUsvh, deadTime }), ...(time && { time }) });
  }
}

export const radPro: Device<Tube> = {
  ...COUNTER,
  framing: 'line',
  serial: { baudRates: [115_200] },
  createDecoder: (records, tube) => new RadProDecoder(records, tube),
};
