import { crc32 } from 'node:zlib';
import { Packer, Unpacker } from '../../runtime/saving/packing.js';
import type { Logbook } from '../logbook.js';

const ID_COUNT = 2 ** 16;
/** Most brokers number messages in a circle, so a receipt has to be gone well before its id comes round again. */
const RECEIPTS_MAX = ID_COUNT / 2;
/** What packs into three bytes. The hash only has to tell apart two messages that have one id. */
const HASH_MASK = 2 ** 21 - 1;
/** No packet has this id. In an entry it says that all before it is void. */
const CLEARED = 0;

export interface Message {
  readonly id: number;
  readonly topic: string;
  readonly payload: Uint8Array;
  /** The DUP flag: the broker has tried to send it before, which is not to say that it arrived. */
  readonly isResent: boolean;
}

/**
 * Knows the QoS 1 messages that a session has taken, so that one which the broker sends again is not counted again.
 * A receipt is committed with its message's readings. Memory: 450 KB. Disk: four bytes a message.
 */
export class Receipts {
  #count = 0;
  #writtenCount = 0;
  #isCleared = false;
  /** The ids in the order of their coming, in a ring. */
  readonly #ids = new Uint16Array(RECEIPTS_MAX);
  /** By id: one more than its place in the ring, or 0 if it has none. */
  readonly #places = new Uint16Array(ID_COUNT);
  readonly #hashes = new Uint32Array(ID_COUNT);

  constructor(logbook: Logbook) {
    const { summary, entries } = logbook.open({ entry: () => this.#entry(), summary: () => this.#pack(0, false) });
    for (const bytes of summary === undefined ? entries : [summary, ...entries]) this.#unpack(bytes);
    [this.#writtenCount, this.#isCleared] = [this.#count, false];
  }

  get isEmpty(): boolean {
    return this.#count === 0;
  }

  /** False if the message has been taken before. */
  take({ id, topic, payload, isResent }: Message): boolean {
    const hash = crc32(payload, crc32(topic)) & HASH_MASK;
    if (isResent && this.#places[id] > 0 && this.#hashes[id] === hash) return false;
    this.#add(id, hash);
    return true;
  }

  /** The broker has begun a new session, whose ids have nothing to do with these. */
  clear(): void {
    this.#isCleared ||= !this.isEmpty;
    this.#count = this.#writtenCount = 0;
    this.#places.fill(0);
  }

  #add(id: number, hash: number): void {
    const place = this.#count++ % RECEIPTS_MAX;
    const oldestId = this.#ids[place];
    if (this.#places[oldestId] === place + 1) this.#places[oldestId] = 0;
    this.#ids[place] = id;
    this.#places[id] = place + 1;
    this.#hashes[id] = hash;
  }

  #entry(): Uint8Array | undefined {
    if (this.#writtenCount === this.#count && !this.#isCleared) return undefined;
    const entry = this.#pack(this.#writtenCount, this.#isCleared);
    [this.#writtenCount, this.#isCleared] = [this.#count, false];
    return entry;
  }

  #pack(fromCount: number, isCleared: boolean): Uint8Array {
    const packer = new Packer();
    if (isCleared) packer.number(CLEARED);
    for (let count = Math.max(fromCount, this.#count - RECEIPTS_MAX), before = 0; count < this.#count; count++) {
      const id = this.#ids[count % RECEIPTS_MAX];
      packer.number(id, before);
      packer.count(this.#hashes[id]);
      before = id;
    }
    return packer.take();
  }

  #unpack(bytes: Uint8Array): void {
    for (let id = 0, unpacker = new Unpacker(bytes); !unpacker.isDone; ) {
      id = unpacker.number(id);
      if (id === CLEARED) this.clear();
      else this.#add(id, unpacker.count());
    }
  }
}
