/**
 * GQ's GMC counters. The host sends a command such as `<GETCPM>>`, and the reply is a big-endian number with no framing
 * and no checksum: two bytes by GQ-RFC1201, and four by GQ-RFC1801. Its length is thus the only check there is, and a
 * byte too many or too few costs that second's reading.
 *
 * Such bytes mean nothing without their questions, so what is replayed is a log of the GeigerLog program:
 *
 *     #LOGGING with cycle 1.0 sec, and mode 'CPS', using device 'GMC-300E Plus v4.20'
 *           1,2017-06-01 09:15:57, 120
 */
import { SECOND_MS } from '../../../runtime/time.js';
import type { Dialogue, Reply } from '../../dialogue.js';
import type { Decoder } from '../../formats/decoder.js';
import { type Frame, plural, textOfFrame } from '../../text.js';
import type { Device, Records } from '../device.js';
import { Pacer, repeat } from './rounds.js';
import { COUNTER, ratesOf, type Tube } from './tube.js';

interface Model {
  readonly name: RegExp;
  readonly countBytes: 2 | 4;
  /** GQ's figure for the tube that it fits: an LND 7317 in the 600 series, and otherwise an M4011. */
  readonly cpmPerUsvh: number;
}

const RFC_1201: Model = { name: /GMC-?(?:[23]\d\d|SE)/, countBytes: 2, cpmPerUsvh: 153.8 };
const MODELS: readonly Model[] = [
  RFC_1201,
  { name: /GMC-?[58]\d\d/, countBytes: 4, cpmPerUsvh: 153.8 },
  { name: /GMC-?6\d\d/, countBytes: 4, cpmPerUsvh: 379 },
];

/** The top two bits of a two-byte CPS are reserved. */
export const SHORT_CPS_MAX = 0x3fff;
/** No tube counts this fast, so four bytes that say more are noise. */
const CPM_MAX = 60_000_000;
/** Short enough that a question asked on one heartbeat is over before the next. */
const REPLY_MS = 600;
const HEARTBEAT_MS = 2500;
/** How far from a second after the last a heartbeat may come, and still be in step. */
const JITTER_MS = 100;
const QUIET_MS = 300;
/** A surplus byte shows itself within this, USB latency included. */
const SURPLUS_MS = 30;
const TRIES = 2;

/** Index, local time and CPM. A history download adds CPS, and later versions add other sensors. */
const LOG_LINE =
  /^\d{1,10} *, *(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) *, *(\d{1,8}(?:\.\d+)?)? *(?:, *(\d{1,8}(?:\.\d+)?)? *(?:,|$)|$)/;
const LOG_MODE = /mode:? '(CPM|CPS)'/;

export function modelOf(text: string): Model | undefined {
  return MODELS.find(({ name }) => name.test(text));
}

/** Noise of the right length looks like a heartbeat, and most likely like a huge one. Only its timing gives it away. */
class Rhythm {
  #lastMs = -Infinity;
  #isSteady = false;

  /** Whether a beat may have come at this time. If so, the next is judged by it. */
  admits(atMs: number): boolean {
    const offByMs = atMs - this.#lastMs - SECOND_MS;
    // The last may have been late, which makes this one seem early.
    if (this.#isSteady && offByMs < -2 * JITTER_MS) return false;
    this.#isSteady = Math.abs(offByMs) <= JITTER_MS;
    this.#lastMs = atMs;
    return true;
  }
}

class GmcDecoder implements Decoder {
  #model = RFC_1201;
  #isLogOfCps = false;
  readonly #records: Records;
  readonly #tube: Tube;

  constructor(records: Records, tube: Tube) {
    this.#records = records;
    this.#tube = tube;
  }

  decode(frame: Frame): void {
    const line = textOfFrame(frame).trim();
    if (line.startsWith('#')) {
      const mode = LOG_MODE.exec(line)?.[1];
      if (mode !== undefined) this.#isLogOfCps = mode === 'CPS';
      this.#model = modelOf(line) ?? this.#model;
      return;
    }
    const [, time, value, ownCps] = LOG_LINE.exec(line) ?? [];
    const cpm = value === undefined ? Number(ownCps) * 60 : Number(value);
    if (Number.isNaN(cpm)) {
      const detail = "expected GeigerLog's index, date and time, value; a counter's raw replies cannot be replayed";
      this.#records.reject({ reason: 'bad-line', detail });
    } else if (ownCps !== undefined || !this.#isLogOfCps) {
      this.#add(ownCps === undefined ? null : Number(ownCps), cpm, time);
    } else if (cpm % 60 === 0) {
      this.#add(cpm / 60, cpm, time);
    } else {
      this.#records.reject({ reason: 'bad-count', detail: 'in CPS mode, GeigerLog writes the count times 60' });
    }
  }

  *converse(): Dialogue {
    const model = yield* this.#identify();
    if (model === undefined) return 'no GQ counter of a known model answers';
    this.#model = model;
    const pacer = new Pacer(this.#records);
    const rhythm = new Rhythm();
    // Asking comes first, since a heartbeat runs on if Weir is killed, and trips up the next program.
    if (yield* this.#isAnswered('<GETCPS>>', REPLY_MS)) return yield* repeat(() => this.#poll(pacer, true));
    if (yield* this.#isAnswered('<HEARTBEAT1>>', HEARTBEAT_MS))
      return yield* repeat(() => this.#followHeartbeat(rhythm));
    yield { send: '<HEARTBEAT0>>', waitMs: QUIET_MS };
    this.#records.warn('the counter does not tell its counts a second, so cps is NULL');
    return yield* repeat(() => this.#poll(pacer, false));
  }

  *#identify(): Dialogue<Model | undefined> {
    for (let tries = 0; tries < TRIES; tries++) {
      yield { send: '<HEARTBEAT0>>', waitMs: QUIET_MS };
      // The version is 13 to 15 bytes long, whatever the protocol says.
      const { bytes } = yield { send: '<GETVER>>', waitMs: 2 * REPLY_MS, quietMs: QUIET_MS };
      const model = modelOf(textOfFrame(bytes));
      if (model !== undefined) return model;
      if (bytes.length > 0) this.#records.reject({ reason: 'bad-reply', detail: 'expected a model such as GMC-320' });
    }
    return undefined;
  }

  *#isAnswered(command: string, waitMs: number): Dialogue<boolean> {
    for (let tries = 0; tries < TRIES; tries++)
      if ((yield* this.#hear(command, waitMs)).bytes.length >= this.#model.countBytes) return true;
    return false;
  }

  *#poll(pacer: Pacer, hasCps: boolean): Dialogue<boolean> {
    yield* pacer.wait();
    return yield* this.#complete(hasCps ? yield* this.#ask('<GETCPS>>') : null);
  }

  *#followHeartbeat(rhythm: Rhythm): Dialogue<boolean> {
    const beat = yield* this.#hear(undefined, HEARTBEAT_MS);
    const count = this.#countIn(beat, 'the heartbeat');
    if (count === undefined || rhythm.admits(beat.atMs)) return yield* this.#complete(count);
    this.#records.reject({ reason: 'noise', detail: 'it came between two heartbeats' }, beat.bytes);
    return false;
  }

  /** Makes a reading of a second's count, unless that was lost. */
  *#complete(count: number | null | undefined): Dialogue<boolean> {
    if (count === undefined) return false;
    const cpm = yield* this.#ask('<GETCPM>>');
    if (cpm === undefined) return false;
    this.#add(count !== null && this.#model.countBytes === 2 ? count & SHORT_CPS_MAX : count, cpm);
    return true;
  }

  *#ask(command: string): Dialogue<number | undefined> {
    return this.#countIn(yield* this.#hear(command, REPLY_MS), command);
  }

  #countIn({ bytes }: Reply, source: string): number | undefined {
    const { countBytes } = this.#model;
    const count = bytes.length === countBytes ? Buffer.from(bytes).readUIntBE(0, countBytes) : Infinity;
    if (count <= CPM_MAX) return count;
    const detail = `${source} gave ${plural(bytes.length, 'byte')}, and no count of ${countBytes}`;
    this.#records.reject({ reason: bytes.length === 0 ? 'no-reply' : 'bad-reply', detail }, bytes);
    return undefined;
  }

  /** All that comes in one burst. */
  *#hear(command: string | undefined, waitMs: number): Dialogue<Reply> {
    const isWhole = (bytes: Uint8Array): boolean => bytes.length >= this.#model.countBytes;
    const reply = yield { ...(command && { send: command }), waitMs, quietMs: QUIET_MS, isWhole };
    const surplus = yield { waitMs: SURPLUS_MS };
    return { bytes: Buffer.concat([reply.bytes, surplus.bytes]), atMs: reply.atMs };
  }

  #add(cps: number | null, cpm: number, time?: string): void {
    const { cpmPerUsvh = this.#model.cpmPerUsvh, deadTime } = this.#tube;
    this.#records.add({ cps, ...ratesOf(cpm, { cpmPerUsvh, deadTime }), ...(time && { time }) });
  }
}

export const gmc: Device<Tube> = {
  ...COUNTER,
  framing: 'line',
  serial: { baudRates: [115_200, 57_600], farewell: '<HEARTBEAT0>>' },
  createDecoder: (records, tube) => new GmcDecoder(records, tube),
};
