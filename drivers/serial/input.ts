import { StringDecoder } from 'node:string_decoder';
import { SerialPort } from 'serialport';
import type { Cancel, Clock } from '../clock.js';
import { LineSplitter } from '../lines.js';
import { type Attempt, Reconnector } from '../reconnector.js';
import type { Closable, InputEvents } from '../transport.js';

const LINE_LENGTH_MAX = 4096;
/** A device that is mid-line when the port opens shows itself within this, USB latency included. */
const SETTLE_MS = 50;
const PROBE_INTERVAL_MS = 1000;

export interface SerialSettings {
  readonly path: string;
  readonly baudRate: number;
  /** Whether the tail of a line could pass for a whole one, as `3,21.5` can for `13,21.5`. */
  readonly distrustsFirstLine: boolean;
}

/** Reads lines from a port, and opens it again whenever it is missing or goes away. Nothing is ever written to it. */
export function openSerialInput(settings: SerialSettings, clock: Clock, events: InputEvents): Closable {
  return new Reconnector((attempt) => new SerialConnection(settings, clock, events, attempt), clock, events.onStatus);
}

class SerialConnection implements Closable {
  #isSettled = false;
  #isLineSuspect = false;
  #cancelTimer: Cancel | undefined;
  readonly #port: SerialPort;
  readonly #opened: Promise<void>;
  readonly #lines: LineSplitter;
  readonly #clock: Clock;
  readonly #events: InputEvents;
  readonly #attempt: Attempt;

  constructor(
    { path, baudRate, distrustsFirstLine }: SerialSettings,
    clock: Clock,
    events: InputEvents,
    attempt: Attempt,
  ) {
    this.#clock = clock;
    this.#events = events;
    this.#attempt = attempt;
    this.#lines = new LineSplitter(LINE_LENGTH_MAX, {
      onLine: (line) => this.#takeLine(line),
      onTooLong: ({ reason, detail }, start) =>
        events.onRejected({ reason, detail: `${detail}; is the device set to ${baudRate} baud?` }, start),
    });
    const decoder = new StringDecoder();
    let isFirstChunk = true;
    this.#port = new SerialPort({ path, baudRate, autoOpen: false });
    this.#port.on('data', (chunk: Buffer) => {
      if (isFirstChunk) this.#isLineSuspect = distrustsFirstLine && !this.#isSettled;
      isFirstChunk = false;
      this.#lines.write(decoder.write(chunk));
    });
    this.#port.on('error', (error) => attempt.down(explainPortError(error)));
    this.#port.on('close', () => attempt.down('the device went away'));
    this.#opened = new Promise((resolve) => {
      this.#port.open((error) => {
        if (error) attempt.down(explainPortError(error));
        else this.#cancelTimer = clock.after(SETTLE_MS, () => this.#settle());
        resolve();
      });
    });
  }

  async close(): Promise<void> {
    await this.#opened;
    this.#cancelTimer?.();
    if (this.#port.isOpen) await new Promise((resolve) => this.#port.close(resolve));
    const { text } = this.#lines.takeRest();
    if (text !== '')
      this.#events.onRejected({ reason: 'cut-line', detail: 'the port closed in the middle of it' }, text);
  }

  #settle(): void {
    this.#isSettled = true;
    this.#attempt.up();
    this.#probe();
  }

  /** A port that hangs up between two reads gives the library endless empty reads and no event, but this call fails. */
  #probe(): void {
    if (!this.#port.isOpen) return;
    this.#port.drain((error) => error && this.#attempt.down('the device went away'));
    this.#cancelTimer = this.#clock.after(PROBE_INTERVAL_MS, () => this.#probe());
  }

  #takeLine(line: string): void {
    const isSuspect = this.#isLineSuspect;
    this.#isLineSuspect = false;
    if (line.trim() === '') return;
    if (isSuspect)
      this.#events.onRejected({ reason: 'cut-line', detail: 'the port may have opened in the middle of it' }, line);
    else this.#events.onFrame(line);
  }
}

/** The library gives only a message, with no code. */
function explainPortError({ message }: Error): string {
  if (/no such file/i.test(message)) return 'there is no such port';
  if (/permission denied/i.test(message)) return 'permission denied; add this user to the dialout group';
  if (/cannot lock|busy/i.test(message)) return 'another program has the port open';
  return message.replace(/^Error:? /, '');
}
