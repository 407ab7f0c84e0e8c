/** What fixed readers have in common: JSON events, singly or in lists, with reads and news of the reader on one topic. */
import { messageOf } from '../../../runtime/errors.js';
import type { Decoder } from '../../formats/decoder.js';
import { textOfFrame } from '../../text.js';
import type { Device, Records } from '../device.js';

/** As far as it can be trusted: any member may be absent, or of any type. */
export type Members = Readonly<Record<string, unknown>>;

export type ReaderEvent = { readonly reader?: unknown } & (
  | { readonly kind: 'read'; readonly tag: unknown; readonly rssi: unknown; readonly antenna: unknown }
  /** `other` shows that the reader is there, but not whether it is reading. */
  | { readonly kind: 'reading' | 'stopped' | 'other' }
);

/** Undefined for what is no event of this make. */
type Interpret = (event: Members) => ReaderEvent | undefined;

const MESSAGE_LENGTH_MAX = 1024 * 1024;
const NAME_LENGTH_MAX = 256;
const STOPPED_MAX = 1000;
/** An EPC has at most 496 bits. */
const TAG = /^[\da-f]{2,124}$/i;
/** The installer chooses the words of a reader's last will and of its greeting. These are the usual ones. */
const LAST_WILL = /^"?(?:offline|disconnected|connection lost)"?$/i;
const GREETING = /^"?(?:online|connected)"?$/i;

export function membersOf(value: unknown): Members {
  return typeof value === 'object' && value !== null ? (value as Members) : {};
}

export function fixedReader(expected: string, interpret: Interpret): Device {
  return {
    offers: { tag: 'TEXT', rssi: 'REAL', antenna: 'INT', time: 'TIMESTAMP', reader: 'TEXT' },
    framing: 'document',
    createDecoder: (records) => eventDecoder(records, expected, interpret),
  };
}

/** Memory: the names of `STOPPED_MAX` stopped readers. A further one is taken to be back at its next event of any kind. */
function eventDecoder(records: Records, expected: string, interpret: Interpret): Decoder {
  const stopped = new Set<string>();

  const take = (event: ReaderEvent, time: unknown, topic: string): void => {
    const reader = typeof event.reader === 'string' ? event.reader.slice(0, NAME_LENGTH_MAX) : undefined;
    const key = `${topic.slice(0, NAME_LENGTH_MAX)}\n${reader}`;
    // A door switch that trips must not pass a stopped reader off as one that sees no tag.
    if (event.kind === 'stopped' || (event.kind === 'other' && stopped.has(key))) {
      if (stopped.size < STOPPED_MAX) stopped.add(key);
      records.offline(reader);
      return;
    }
    if (stopped.size > 0) stopped.delete(key);
    if (event.kind !== 'read') {
      records.idle(reader);
    } else if (typeof event.tag === 'string' && TAG.test(event.tag)) {
      const { tag, rssi = null, antenna = null } = event;
      records.add({ tag: tag.toUpperCase(), rssi, antenna, time: time ?? null, reader: reader ?? null });
    } else {
      records.reject({ reason: 'bad-tag', detail: "the read's EPC is missing or malformed" });
    }
  };

  const eventsOf = (text: string): unknown[] => {
    try {
      return [JSON.parse(text)].flat();
    } catch (error) {
      records.reject({ reason: 'bad-json', detail: messageOf(error) });
      return [];
    }
  };

  return {
    decode(frame, topic = '') {
      if (frame.length > MESSAGE_LENGTH_MAX) {
        records.reject({ reason: 'too-long', detail: `a message may have ${MESSAGE_LENGTH_MAX} bytes` });
        return;
      }
      const text = textOfFrame(frame).trim();
      if (LAST_WILL.test(text)) take({ kind: 'stopped' }, null, topic);
      else if (GREETING.test(text)) take({ kind: 'reading' }, null, topic);
      else if (text === '' || text === '[]') take({ kind: 'other' }, null, topic);
      else {
        for (const members of eventsOf(text).map(membersOf)) {
          const event = interpret(members);
          if (event === undefined) records.reject({ reason: 'unknown-event', detail: `expected ${expected}` });
          else take(event, members.timestamp, topic);
        }
      }
    },
  };
}
