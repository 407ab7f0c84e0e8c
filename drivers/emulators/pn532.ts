import { COMMAND, frameOf, RF_ITEM, SENDER } from '../devices/rfid/pn532.js';

const ACK = Uint8Array.of(0x00, 0x00, 0xff, 0x00, 0xff, 0x00);
const START = Uint8Array.of(0x00, 0xff);
const WAKE_BYTE = 0x55;
const FOR_EVER = 0xff;

/** A PN532 just after power-on: asleep, and with no limit on how long it looks for a card. */
export class Pn532Emulator {
  /** The UID, in hex, of the card in view. */
  tag: string | undefined;
  #isAwake = false;
  #retries = FOR_EVER;
  /** The card has been found, and keeps quiet until the field drops, as a smart card does. */
  #selected: string | undefined;
  #heard = Buffer.alloc(0);

  /** What the host sends may be cut anywhere. */
  answer(bytes: Uint8Array): Uint8Array {
    this.#isAwake ||= bytes.includes(WAKE_BYTE);
    if (!this.#isAwake) return new Uint8Array();
    this.#heard = Buffer.concat([this.#heard, bytes]);
    const frames: Uint8Array[] = [];
    for (let body = this.#nextBody(); body !== undefined; body = this.#nextBody())
      if (body[0] === SENDER.host) frames.push(ACK, this.#reply(body));
    return Buffer.concat(frames);
  }

  #nextBody(): Uint8Array | undefined {
    this.#heard = this.#heard.subarray(this.#heard.indexOf(START));
    const [, , length = 0] = this.#heard;
    if (this.#heard.length < length + 5) return undefined;
    const body = this.#heard.subarray(4, 4 + length);
    this.#heard = this.#heard.subarray(length + 5);
    return body;
  }

  #reply([, command, item, ...values]: Uint8Array): Uint8Array {
    const reply = (...data: number[]): Uint8Array => frameOf(SENDER.chip, command + 1, ...data);
    if (command === COMMAND.samConfiguration) return reply();
    if (command === COMMAND.rfConfiguration) {
      if (item === RF_ITEM.retries) this.#retries = values[2];
      if (item === RF_ITEM.field) this.#selected = undefined;
      return reply();
    }
    if (command !== COMMAND.listTargets) return frameOf(SENDER.error);
    if (this.tag === undefined || this.tag === this.#selected)
      return this.#retries === FOR_EVER ? new Uint8Array() : reply(0);
    this.#selected = this.tag;
    const uid = Buffer.from(this.tag, 'hex');
    const atqaAndSak = uid.length === 4 ? [0x00, 0x04, 0x08] : [0x00, 0x44, 0x00];
    return reply(1, 1, ...atqaAndSak, uid.length, ...uid);
  }
}
