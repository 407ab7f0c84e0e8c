import { jsonLine } from '../../drivers/results/json.js';
import { explain } from '../../drivers/system-errors.js';
import type { Ledger, Output } from '../../drivers/transport.js';
import type { Result } from '../../runtime/results.js';
import { bundleOf } from './bundle.js';
import { LANES, Shelf, type ShelfHost } from './shelf.js';

/** So much text does not wait for the routine commit. */
const GATHERED_LENGTH_MAX = 1024 * 1024;

/**
 * An output on this machine, written exactly once. A commit stores the new results behind the ledger's mark, they are
 * written just after it, and the next commit removes them. So the store holds at most the one write that a crash may have cut.
 */
export class LedgerOutput implements Output {
  #lines: string[] = [];
  #length = 0;
  #hasNewAlert = false;
  readonly #ledger: Ledger;
  readonly #lineOf: (result: Result) => string;
  readonly #shelf: Shelf;
  readonly #host: ShelfHost;

  constructor(ledger: Ledger, number: number, host: ShelfHost, lineOf: (result: Result) => string = jsonLine) {
    const { store } = host;
    this.#lineOf = lineOf;
    [this.#ledger, this.#shelf, this.#host] = [ledger, new Shelf(number, host), host];
    this.#finishLastWrite();
    store.beforeCommit.add(() => this.#storeNextWrite());
    store.onMoved.add(() => this.#shelf.recount());
  }

  write(result: Result): void {
    const line = this.#lineOf(result);
    this.#lines.push(line);
    this.#length += line.length;
    this.#hasNewAlert ||= result.id !== undefined;
  }

  flush(): void {
    if (this.#length > 0)
      this.#host.store.want(this.#hasNewAlert || this.#length >= GATHERED_LENGTH_MAX ? 'now' : 'soon');
  }

  close(): Promise<void> {
    return this.#ledger.close();
  }

  #finishLastWrite(): void {
    for (const slot of this.#shelf.newest(LANES.ledger, 0, 1)) {
      const [mark, ...lines] = this.#shelf.read(slot)?.lines ?? [];
      if (mark !== undefined)
        this.#attempt(slot.count, () => this.#ledger.append(Buffer.from(lines.join('\n')), JSON.parse(mark), true));
      this.#host.store.want('soon');
    }
  }

  #storeNextWrite(): void {
    for (const slot of this.#shelf.oldest(LANES.ledger, 0, this.#shelf.rowCountOf(LANES.ledger)))
      this.#shelf.remove(slot);
    if (this.#length === 0) return;
    const [count, text] = [this.#lines.length, this.#lines.join('')];
    [this.#lines, this.#length, this.#hasNewAlert] = [[], 0, false];
    this.#attempt(count, () => {
      const mark = this.#ledger.mark();
      this.#shelf.add(LANES.ledger, { count, body: bundleOf(`${JSON.stringify(mark ?? null)}\n${text}`) });
      this.#host.store.want('later', () => {
        this.#attempt(count, () => this.#ledger.append(Buffer.from(text), mark, false));
        this.#host.store.want('later');
      });
    });
  }

  #attempt(count: number, step: () => void): void {
    try {
      step();
    } catch (error) {
      this.#host.onLost(count, explain(error));
    }
  }
}
