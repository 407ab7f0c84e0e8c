/**
 * Readers of 125 kHz EM4100 tags, which send a frame for each read and listen to nothing:
 *
 *     STX | tag, 10 hex digits | checksum, 2 hex digits | CR LF, from the ID-12LA only | ETX
 *
 * The RDM6300 repeats it while the tag is near, and the ID-12LA sends it once. Neither says that a tag has gone.
 */
import { textOfFrame } from '../../text.js';
import type { Device } from '../device.js';
import { FrameScanner, type Verdict } from '../scanner.js';
import { BAD_CHECKSUM } from './bytes.js';

export const STX = 0x02;
export const ETX = 0x03;
const FRAME_BYTES_MAX = 16;
const TAG_DIGITS = 10;
const BODY = /^[\da-f]{12}\r?\n?$/i;

/** Of the bytes that the digits stand for, not of the digits. */
export function xorOf(hex: string): number {
  return Buffer.from(hex, 'hex').reduce((sum, byte) => sum ^ byte, 0);
}

function examine(bytes: Uint8Array): Verdict {
  if (bytes[0] !== STX) return 'noise';
  const end = bytes.indexOf(ETX);
  if (end < 0) return 'more';
  const body = String.fromCharCode(...bytes.subarray(1, end));
  if (!BODY.test(body)) return { reason: 'bad-frame', detail: 'expected 12 hex digits between STX and ETX' };
  return xorOf(body.trimEnd()) === 0 ? end + 1 : BAD_CHECKSUM;
}

export const em4100Reader: Device = {
  offers: { tag: 'TEXT', number: 'INT' },
  framing: 'chunk',
  serial: { baudRates: [9600] },
  createDecoder(records) {
    const onFrame = (frame: Uint8Array): void => {
      const tag = textOfFrame(frame.subarray(1, 1 + TAG_DIGITS)).toUpperCase();
      // Zeros have a good checksum, so they are the one kind of interference that gets this far.
      if (/^0+$/.test(tag)) records.reject({ reason: 'zero-tag', detail: 'no tag is all zeros' }, frame);
      else records.add({ tag, number: Number.parseInt(tag.slice(2), 16) });
    };
    return new FrameScanner({ frameBytesMax: FRAME_BYTES_MAX, examine, onFrame }, records);
  },
};
