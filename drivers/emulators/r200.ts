import { COMMAND, frameOf, NO_TAG, TYPE, tagCrcOf } from '../devices/rfid/r200.js';
import type { TagRead } from './tag-read.js';

type TagInView = Pick<TagRead, 'tag' | 'rssi'>;

/** Answers each request for a round of inventory with the tags in view, and ignores all else. */
export class R200Emulator {
  tags: readonly TagInView[] = [];
  #heard = Buffer.alloc(0);
  readonly #head: number;
  readonly #request: Uint8Array;

  constructor(head: 0xaa | 0xbb = 0xaa) {
    this.#head = head;
    this.#request = frameOf(head, TYPE.command, COMMAND.inventory);
  }

  /** What the host sends may be cut anywhere. */
  answer(bytes: Uint8Array): Uint8Array {
    const rounds: Uint8Array[] = [];
    for (const byte of bytes) {
      this.#heard = Buffer.of(...this.#heard, byte).subarray(-this.#request.length);
      if (this.#heard.equals(this.#request)) rounds.push(this.round());
    }
    return Buffer.concat(rounds);
  }

  round(): Uint8Array {
    if (this.tags.length === 0) return frameOf(this.#head, TYPE.reply, COMMAND.error, [NO_TAG]);
    return Buffer.concat(this.tags.map((tag) => this.#notice(tag)));
  }

  #notice({ tag, rssi }: TagInView): Uint8Array {
    const epc = Buffer.from(tag, 'hex');
    // The top five bits of the protocol control give the EPC's length in words.
    const sent = Uint8Array.of((epc.length / 2) << 3, 0, ...epc);
    const crc = tagCrcOf(sent);
    return frameOf(this.#head, TYPE.notice, COMMAND.inventory, Uint8Array.of(Math.round(rssi), ...sent, crc >> 8, crc));
  }
}
