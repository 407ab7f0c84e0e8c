import type { Frame } from '../text.js';
import type { Remarks } from './decoder.js';

/** Transports have limits of their own, mostly lower. This one holds whoever calls a decoder. */
export const FRAME_LENGTH_MAX = 1024 * 1024;
/** For formats with one reading a line. */
export const LINE_LENGTH_MAX = 64 * 1024;

/** Whether a frame is short enough to be decoded. If not, it is rejected. */
export function admit(frame: Frame, remarks: Pick<Remarks, 'reject'>, lengthMax = FRAME_LENGTH_MAX): boolean {
  if (frame.length <= lengthMax) return true;
  const unit = typeof frame === 'string' ? 'characters' : 'bytes';
  remarks.reject({ reason: 'too-long', detail: `it has more than ${lengthMax} ${unit}` });
  return false;
}
