import type { Tape } from '../saving/tape.js';
import { type Account, ARRAY_BYTES } from './memory.js';

const NO_BLOCK = new Float64Array();

/** Arrays of any length, for state whose size is not fixed. Each is named by one field of its owner's, which is 0 for none. */
export class Blocks {
  bytes = 0;
  /** Of any block since the owner last set this to 0. */
  largestBytes = 0;
  readonly #blocks: (Float64Array | undefined)[] = [undefined];
  #vacant: number[] = [];

  constructor(readonly account: Account) {
    account.parts.add(this);
  }

  get count(): number {
    return this.#blocks.length - 1 - this.#vacant.length;
  }

  get(owner: Float64Array, field: number): Float64Array | undefined {
    return this.#blocks[owner[field]];
  }

  /** Makes the block, or changes its length and keeps as much of it as fits. */
  resize(owner: Float64Array, field: number, length: number): Float64Array {
    const known = this.get(owner, field);
    const block = known === undefined ? this.account.floats(length) : this.account.resize(known, length);
    if (known === undefined) owner[field] = this.#vacant.pop() ?? this.#blocks.length;
    return this.#put(owner[field], block);
  }

  /** Makes room in a block for more records of some width. */
  grow(owner: Float64Array, field: number, width: number): Float64Array {
    return this.#put(owner[field], this.account.grow(this.get(owner, field) as Float64Array, width));
  }

  release(owner: Float64Array, field: number): void {
    const block = this.get(owner, field);
    if (block === undefined) return;
    this.account.free(block);
    this.#put(owner[field], undefined);
    this.#vacant.push(owner[field]);
    owner[field] = 0;
  }

  #put<Block extends Float64Array | undefined>(handle: number, block: Block): Block {
    const bytesOf = (array: Float64Array | undefined): number =>
      array === undefined ? 0 : ARRAY_BYTES + array.byteLength;
    this.bytes += bytesOf(block) - bytesOf(this.#blocks[handle]);
    this.largestBytes = Math.max(this.largestBytes, bytesOf(block));
    this.#blocks[handle] = block;
    return block;
  }

  persist(tape: Tape): void {
    const count = tape.number(this.#blocks.length);
    this.#vacant = [...tape.floats(Float64Array.from(this.#vacant))];
    for (let handle = 1; handle < count; handle++) {
      const block = tape.floats(this.#blocks[handle] ?? NO_BLOCK);
      if (tape.isLoading)
        this.#put(handle, block.length === 0 ? undefined : this.account.floats(block.length))?.set(block);
    }
    this.largestBytes = tape.number(this.largestBytes);
  }
}
