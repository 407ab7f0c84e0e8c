import type { Result } from '../../../runtime/results.js';
import type { PartialsRoute } from '../../../runtime/tree/route.js';
import type { WindowState } from '../../../runtime/tree/window-state.js';
import type { Carrier, TreeHost } from '../link.js';
import { decodePartial, encodeGroups, encodePartial } from './partial.js';

/** Carries the states of windows up the tree. So far it does a leaf's part. */
export class Partials implements Carrier {
  readonly lane = 'partials';
  readonly #host: TreeHost;

  constructor(host: TreeHost) {
    this.#host = host;
  }

  /** It may be called from within the engine. */
  takeOwn({ name: query, fingerprint: plan }: PartialsRoute, state: WindowState): void {
    const { name, epoch, uplink } = this.#host;
    const contributors = [{ name, readings: state.readings, check: 0 }];
    const groups = encodeGroups(state.groups);
    const body = encodePartial({ ...state, query, plan, origin: name, epoch, revision: 1, contributors, groups });
    uplink?.post({ lane: this.lane, slot: `${plan} ${state.end}`, body });
  }

  receive(body: unknown): void {
    decodePartial(body);
  }

  /** What the outputs are to have of one of the engine's results, if anything. */
  mark(result: Result): Result | undefined {
    return result;
  }
}
