import type { Rejection } from '../../runtime/input/batch.js';
import type { StreamColumn } from '../../runtime/input/schema.js';
import type { ClockReading } from '../../runtime/input/watermark.js';
import { HEADER_WIDTH } from '../../runtime/rows.js';
import { type ColumnType, isNull } from '../../runtime/values.js';
import type { PresenceSetup } from '../decoding.js';
import type { Field } from '../formats/decoder.js';
import type { Logbook } from '../logbook.js';
import { RowBuilder } from '../row-builder.js';
import { plural, sampleOf } from '../text.js';
import { PresenceDiary } from './diary.js';
import type { Sighting } from './sighting.js';
import { PresenceTracker } from './tracker.js';

/** What a decoder is asked for. Only the tag must be there. */
export const READ_COLUMNS: readonly StreamColumn[] = [
  { name: 'tag', type: 'TEXT', inSeconds: false },
  { name: 'reader', type: 'TEXT', inSeconds: false },
  { name: 'antenna', type: 'TEXT', inSeconds: false },
  { name: 'rssi', type: 'REAL', inSeconds: false },
];
const READER = 1;
/** The wall clock and the monotonic one part by less than this unless the first is set. */
const STEP_MS_MIN = 500;

export const EVENT_FIELDS: Readonly<Record<string, ColumnType>> = {
  tag: 'TEXT',
  zone: 'TEXT',
  event: 'TEXT',
  direction: 'TEXT',
  time: 'TIMESTAMP',
  first_seen: 'TIMESTAMP',
  last_seen: 'TIMESTAMP',
  reads: 'INT',
  rssi: 'REAL',
  reader: 'TEXT',
  antenna: 'TEXT',
};

/** As loggers and scripts write a tag's number: `0x30ab`, or Python's `b'30ab'`. */
const WRAPPED_HEX = /^(?:0x|b')?([\da-f]+)'?$/i;
const NO_TAG: Rejection = { reason: 'no-tag', detail: 'a read needs a tag; name its field with fields: { tag: … }' };
const NO_TIME: Rejection = { reason: 'no-time', detail: 'a recorded read needs a time' };

/** Where the events go. */
export interface EventRows {
  readonly fields: readonly Field[];
  add(values: readonly unknown[], timeMs: number): void;
  warn(message: string): void;
}

/** Takes the reads that a decoder finds, and gives its stream the events that they amount to. */
export class PresenceStage {
  readonly tracker: PresenceTracker;
  lastReadMs = -Infinity;
  /** How far the wall clock has been set forward in all. The tracker's time leaves that out. */
  #skippedMs = 0;
  #latestClock: ClockReading | undefined;
  #diary: PresenceDiary | undefined;
  readonly #counts = { reads: 0, weak: 0, evicted: 0 };
  readonly #reads: RowBuilder;
  readonly #setup: PresenceSetup;
  readonly #rows: EventRows;

  constructor(setup: PresenceSetup, rows: EventRows) {
    this.#setup = setup;
    this.#rows = rows;
    this.#reads = new RowBuilder(setup.reads, rows.warn, 1);
    this.tracker = new PresenceTracker(setup.settings, {
      onEvent: (event, timeMs, sighting) => this.#emit(event, timeMs + this.#skippedMs, sighting),
      onChanged: (tag, stayMs) => this.#diary?.note(tag, stayMs),
      onEvicted: () => {
        this.#counts.evicted++;
        rows.warn('more tags are in view than maxTags allows, so the quietest are forgotten, with no leave');
      },
    });
  }

  /** What to ask of the decoder. */
  get fields(): readonly Field[] {
    return this.#reads.fields;
  }

  get readCount(): number {
    return this.#counts.reads;
  }

  /** When, by the wall clock, `follow` next has something to do. */
  get deadlineMs(): number {
    return this.tracker.deadlineMs + this.#skippedMs;
  }

  /** Takes up the tags that were in view at the last stop, and keeps them there from now on. */
  remember(logbook: Logbook, now: ClockReading): void {
    this.follow(now);
    this.#diary = new PresenceDiary(this.tracker, logbook, () => this.#skippedMs);
  }

  /**
   * Passes a live host's time. What its wall clock skips is no time in which a tag went unheard. After a step back the
   * tracker waits for the clock, as the stream does, which would turn earlier events away as late.
   */
  follow({ wallMs, monotonicMs }: ClockReading): void {
    const latest = this.#latestClock ?? { wallMs, monotonicMs };
    const skippedMs = Math.round(wallMs - latest.wallMs - (monotonicMs - latest.monotonicMs));
    if (skippedMs >= STEP_MS_MIN) this.#skippedMs += skippedMs;
    this.#latestClock = { wallMs: Math.max(wallMs, latest.wallMs), monotonicMs };
    this.tracker.passTime(wallMs - this.#skippedMs);
  }

  read(values: readonly unknown[], captures: readonly string[] | undefined, arrivalMs: number): Rejection | undefined {
    if (isNull(arrivalMs)) return NO_TIME;
    const { batch } = this.#reads;
    batch.clear();
    const rejection = this.#reads.add(values, captures, arrivalMs);
    if (rejection !== undefined) return rejection;
    const cells = batch.rows.subarray(HEADER_WIDTH);
    const [written, reader, antenna] = [0, 1, 2].map((column) => batch.texts[cells[column]] ?? '');
    const rssi = isNull(cells[3]) ? null : cells[3];
    this.lastReadMs = Math.max(this.lastReadMs, arrivalMs);
    const timeMs = arrivalMs - this.#skippedMs;
    this.tracker.passTime(timeMs);
    this.tracker.hear(reader);

    if (written === '') return NO_TAG;
    const place = this.tracker.zones.placeOf(reader, antenna);
    if (place === undefined) {
      const name = sampleOf([reader || '*', antenna].filter(Boolean).join('/'));
      return { reason: 'no-zone', detail: `no zone lists the antenna ${name}` };
    }
    this.#counts.reads++;
    const tag = WRAPPED_HEX.exec(written)?.[1].toUpperCase() ?? written;
    if ((rssi ?? Infinity) < this.#setup.settings.rssiMin) this.#counts.weak++;
    else this.tracker.add({ tag, reader, antenna, rssi, timeMs }, place);
    return undefined;
  }

  /** The name under which a sender's reads come: the input's own word for it wins, as it does for a column. */
  readerOf(sender: string | undefined, captures: readonly string[] | undefined): string {
    const source = this.#setup.reads.sources[READER];
    if (source.kind === 'constant') return String(source.value ?? '');
    return (source.kind === 'capture' ? captures?.[source.index] : sender) ?? '';
  }

  /** The totals, to follow those of the events. */
  describe(): string {
    const { reads, weak, evicted } = this.#counts;
    const parts = [`from ${plural(reads, 'read')}`];
    if (weak > 0) parts.push(`${weak} below minRssi`);
    if (evicted > 0) parts.push(`${plural(evicted, 'tag')} forgotten at maxTags`);
    return parts.join(', ');
  }

  #emit(event: string, timeMs: number, sighting: Sighting): void {
    const { tag, reader, antenna, rssi } = sighting.strongest;
    const record: Readonly<Record<string, unknown>> = {
      tag,
      zone: sighting.zone.name || 'reader',
      event,
      direction: sighting.direction,
      time: new Date(timeMs),
      first_seen: new Date(sighting.firstMs + this.#skippedMs),
      last_seen: new Date(sighting.lastMs + this.#skippedMs),
      reads: sighting.readCount,
      rssi,
      reader: reader || null,
      antenna: antenna || null,
    };
    const values = this.#rows.fields.map(({ name }) =>
      Object.hasOwn(record, name.toLowerCase()) ? record[name.toLowerCase()] : null,
    );
    this.#rows.add(values, timeMs);
  }
}
