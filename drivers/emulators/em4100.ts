import { ETX, STX, xorOf } from '../devices/rfid/em4100.js';

/** Speaks as a 125 kHz reader does. An RDM6300 repeats a read about every 65 ms while the tag is near. */
export class Em4100Emulator {
  readonly #ending: string;

  constructor(model: 'rdm6300' | 'id12') {
    this.#ending = model === 'id12' ? '\r\n' : '';
  }

  /** `tag` is ten hex digits. */
  read(tag: string): Uint8Array {
    const digits = `${tag}${xorOf(tag).toString(16).padStart(2, '0')}`.toUpperCase();
    return Uint8Array.of(STX, ...Buffer.from(digits + this.#ending), ETX);
  }
}
