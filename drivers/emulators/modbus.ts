import {
  countMaxOf,
  crc16,
  EXCEPTION_FLAG,
  REQUEST_BYTES,
  type ReadFunction,
  readsBits,
  spanAt,
  withCrc,
} from '../devices/modbus/frames.js';

const [NO_SUCH_FUNCTION, NO_SUCH_REGISTER, BAD_COUNT] = [1, 2, 3];

/** One device on a bus. Give each the bytes that the master sends: only the one that is addressed answers. */
export class ModbusEmulator {
  /** The last few bytes, which may be the start of a request. */
  #heard: number[] = [];
  /** By function, then by register. */
  readonly #tables = new Map<number, Map<number, number>>();

  constructor(readonly address = 1) {}

  /** Sets the 16-bit registers, or the bits, from `first` on. */
  set(code: ReadFunction, first: number, values: readonly number[]): void {
    const table = this.#tables.get(code) ?? new Map<number, number>();
    for (const [index, value] of values.entries()) table.set(first + index, value & 0xffff);
    this.#tables.set(code, table);
  }

  /** Takes bytes that are cut anywhere. The reply is empty until they complete a request for this address. */
  answer(bytes: Uint8Array): Uint8Array {
    const replies: Uint8Array[] = [];
    for (const byte of bytes) {
      this.#heard = [...this.#heard, byte].slice(-REQUEST_BYTES);
      const request = Uint8Array.from(this.#heard);
      if (request.length < REQUEST_BYTES || request[0] !== this.address || crc16(request) !== 0) continue;
      replies.push(withCrc([this.address, ...this.#serve(request)]));
      this.#heard = [];
    }
    return Buffer.concat(replies);
  }

  #serve(request: Uint8Array): number[] {
    const { function: code, first, count } = spanAt(request);
    const table = this.#tables.get(code);
    if (table === undefined) return [code | EXCEPTION_FLAG, NO_SUCH_FUNCTION];
    if (count < 1 || count > countMaxOf(code)) return [code | EXCEPTION_FLAG, BAD_COUNT];
    const values = Array.from({ length: count }, (_, index) => table.get(first + index));
    if (!values.every((value) => value !== undefined)) return [code | EXCEPTION_FLAG, NO_SUCH_REGISTER];
    const data = readsBits(code) ? packBits(values) : values.flatMap((value) => [value >> 8, value & 0xff]);
    return [code, data.length, ...data];
  }
}

function packBits(bits: readonly number[]): number[] {
  const bytes = new Array<number>(Math.ceil(bits.length / 8)).fill(0);
  for (const [index, bit] of bits.entries()) if (bit !== 0) bytes[index >> 3] |= 1 << (index & 7);
  return bytes;
}

export class XyMd02Emulator extends ModbusEmulator {
  constructor(address = 1) {
    super(address);
    // Its address, its baud rate and two corrections.
    this.set(3, 0x0101, [address, 9600, 0, 0]);
    this.measure(0, 0);
  }

  measure(celsius: number, humidityPercent: number): void {
    this.set(4, 1, [Math.round(celsius * 10), Math.round(humidityPercent * 10)]);
  }
}
