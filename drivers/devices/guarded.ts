import { messageOf } from '../../runtime/errors.js';
import type { Dialogue } from '../dialogue.js';
import type { Decoder, Remarks } from '../formats/decoder.js';

/** A device may be a user's own code. If its decoder throws, that costs one frame, or one opening of its port. */
export function guarded(decoder: Decoder, { reject }: Pick<Remarks, 'reject'>): Decoder {
  const attempt = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      reject({ reason: 'decoder-failed', detail: messageOf(error) });
    }
  };
  function* converse(): Dialogue {
    try {
      return yield* decoder.converse?.() as Dialogue;
    } catch (error) {
      return `its decoder failed: ${messageOf(error)}`;
    }
  }
  return {
    decode: (frame, topic) => attempt(() => decoder.decode(frame, topic)),
    endMessage: () => attempt(() => decoder.endMessage?.()),
    end: () => attempt(() => decoder.end?.()),
    ...(decoder.converse && { converse }),
  };
}
