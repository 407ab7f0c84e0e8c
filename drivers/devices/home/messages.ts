/** What the home presets have in common. */
import type { Decoder } from '../../formats/decoder.js';
import { parseJson } from '../../formats/json.js';
import { type Fields, isRecord } from '../../formats/paths.js';
import { NOT_AN_OBJECT } from '../../formats/records.js';
import { type Frame, textOfFrame } from '../../text.js';
import type { Records } from '../device.js';

const AVAILABILITY = /^\s*(?:(?:on|off)line|\{\s*"state"\s*:\s*"(?:on|off)line"\s*\})\s*$/i;
const AVAILABILITY_LENGTH_MAX = 64;

/** Such a payload can come on any topic that its owner has chosen, and in a recording with no topics. */
export function isAvailability(frame: Frame): boolean {
  return frame.length <= AVAILABILITY_LENGTH_MAX && AVAILABILITY.test(textOfFrame(frame));
}

/** For a device whose messages are JSON objects. */
export function objectDecoder(records: Records, take: (message: Fields, topic: string | undefined) => void): Decoder {
  return {
    decode(frame, topic) {
      if (isAvailability(frame)) {
        records.idle();
        return;
      }
      const message = parseJson(frame, records);
      if (isRecord(message)) take(message, topic);
      else if (message !== undefined) records.reject(NOT_AN_OBJECT);
    },
  };
}
