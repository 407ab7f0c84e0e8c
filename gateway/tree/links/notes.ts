import { isDeepStrictEqual } from 'node:util';
import type { WireNotes } from './wire.js';

export type NoteListener = (value: unknown, gateway: string) => void;

/** What other parts have this gateway say in its hellos of one direction, and who wants to hear the other end's. */
export class NoteBoard {
  readonly #own = new Map<string, unknown>();
  readonly #listeners: [key: string, listener: NoteListener][] = [];

  /** As part of a hello. */
  get field(): { notes?: WireNotes } {
    return this.#own.size === 0 ? {} : { notes: [...this.#own] };
  }

  /** Returns whether that is a change. */
  set(key: string, value: unknown): boolean {
    if (isDeepStrictEqual(this.#own.get(key), value)) return false;
    if (value === undefined) this.#own.delete(key);
    else this.#own.set(key, value);
    return true;
  }

  listen(key: string, listener: NoteListener): void {
    this.#listeners.push([key, listener]);
  }

  hear(notes: WireNotes | undefined, gateway: string): void {
    const values = new Map(notes);
    for (const [key, listener] of this.#listeners) listener(values.get(key), gateway);
  }
}
