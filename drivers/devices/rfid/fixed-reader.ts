/** What fixed readers have in common: JSON events, singly or in lists, with reads and news of the reader on one topic. */
import type { Decoder } from '../../formats/decoder.js';
import { parseJson } from '../../formats/json.js';
import { admit } from '../../formats/limits.js';
import { type Fields, isRecord } from '../../formats/paths.js';
import { textOfFrame } from '../../text.js';
import type { Device, Records } from '../device.js';

type ReaderEvent = { readonly reader?: unknown } & (
  | { readonly kind: 'read'; readonly tag: unknown; readonly rssi: unknown; readonly antenna: unknown }
  /** `other` shows that the reader is there, but not whether it is reading. */
  | { readonly kind: 'reading' | 'stopped' | 'other' }
);

/** Undefined for what is no event of this make. */
type Interpret = (event: Fields) => ReaderEvent | undefined;

const NAME_LENGTH_MAX = 256;
const STOPPED_MAX = 1000;
/** An EPC has at most 496 bits. */
const TAG = /^[\da-f]{2,124}$/i;
/** The installer chooses the words of a reader's last will and of its greeting. These are the usual ones. */
const LAST_WILL = /^"?(?:offline|disconnected|connection lost)"?$/i;
const GREETING = /^"?(?:online|connected)"?$/i;

export function membersOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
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

  const take = (event: ReaderEvent, topic: string, time: unknown = null): void => {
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
      records.add({ tag: tag.toUpperCase(), rssi, antenna, time, reader: reader ?? null });
    } else {
      records.reject({ reason: 'bad-tag', detail: "the read's EPC is missing or malformed" });
    }
  };

  const takeEvents = (document: unknown, topic: string): void => {
    if (document === undefined) return;
    for (const members of [document].flat().map(membersOf)) {
      const event = interpret(members);
      if (event === undefined) records.reject({ reason: 'unknown-event', detail: `expected ${expected}` });
      else take(event, topic, members.timestamp);
    }
  };

  return {
    decode(frame, topic = '') {
      if (!admit(frame, records)) return;
      const text = textOfFrame(frame).trim();
      if (LAST_WILL.test(text)) take({ kind: 'stopped' }, topic);
      else if (GREETING.test(text)) take({ kind: 'reading' }, topic);
      else if (text === '' || text === '[]') take({ kind: 'other' }, topic);
      else takeEvents(parseJson(text, records), topic);
    },
  };
}
