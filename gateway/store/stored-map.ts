import type { Log } from '../log.js';
import { seal, unseal } from './seal.js';
import type { Store } from './store.js';

/** A map in memory with a copy in the store. Only what has changed is written, once for each commit. */
export class StoredMap<Item> {
  readonly #items = new Map<string, Item>();
  /** For each name that has changed, whether the store has a row of it. */
  readonly #changed = new Map<string, boolean>();
  readonly #kind: string;
  readonly #store: Store;

  constructor(kind: string, store: Store, log: Log) {
    [this.#kind, this.#store] = [kind, store];
    const select = 'SELECT id, name, item FROM items WHERE kind = ? ORDER BY id';
    for (const { id, name, item } of store.all<{ id: number; name: string; item: unknown }>(select, kind)) {
      const json = unseal(item);
      if (json !== undefined) this.#items.set(name, JSON.parse(json.toString()));
      else {
        log('error', `a stored ${kind} was damaged, and is lost`);
        store.run('DELETE FROM items WHERE id = ?', id);
      }
    }
    store.beforeCommit.add(() => this.#write());
    store.onMoved.add(() => {
      store.run('DELETE FROM items WHERE kind = ?', kind);
      for (const name of this.#items.keys()) this.#changed.set(name, true);
    });
  }

  get size(): number {
    return this.#items.size;
  }

  get(name: string): Item | undefined {
    return this.#items.get(name);
  }

  values(): Item[] {
    return [...this.#items.values()];
  }

  set(name: string, item: Item): void {
    this.#noteChange(name);
    this.#items.set(name, item);
  }

  delete(name: string): void {
    this.#noteChange(name);
    this.#items.delete(name);
  }

  #noteChange(name: string): void {
    if (!this.#changed.has(name)) this.#changed.set(name, this.#items.has(name));
    this.#store.want('later');
  }

  #write(): void {
    for (const [name, isStored] of this.#changed) {
      const item = this.#items.get(name);
      if (item !== undefined) {
        const sealed = seal(Buffer.from(JSON.stringify(item)));
        this.#store.run('REPLACE INTO items (kind, name, item) VALUES (?, ?, ?)', this.#kind, name, sealed);
      } else if (isStored) this.#store.run('DELETE FROM items WHERE kind = ? AND name = ?', this.#kind, name);
    }
    this.#changed.clear();
  }
}
