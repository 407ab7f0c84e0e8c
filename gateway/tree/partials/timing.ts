import type { TreeHost } from '../link.js';
import type { Course } from './course.js';

/** What is left of `wait` for each tier above. With the same `wait` everywhere, a parent then gives up before its own does. */
const TIER_SHARE = 3 / 4;

/** Whom a window waits for, and until when. */
export class Timing {
  readonly #expected = new Map<string, readonly string[]>();
  readonly #startedMs: number;
  readonly #host: TreeHost;

  constructor(host: TreeHost) {
    this.#host = host;
    this.#startedMs = host.clock.read().wallMs;
  }

  /** The gateways with inputs, this one included. It is the very same list until `forgetMembers`. */
  expected({ route: { name: query } }: Course): readonly string[] {
    const { name, hasInputs, children } = this.#host;
    const expected = this.#expected.get(query) ?? [
      ...new Set([...(hasInputs ? [name] : []), ...(children?.expected(query) ?? [])]),
    ];
    this.#expected.set(query, expected);
    return expected;
  }

  forgetMembers(): void {
    this.#expected.clear();
  }

  /** `firstMs` is when the first report for it came. */
  deadlineOf({ route }: Course, endMs: number, firstMs = -Infinity): number {
    const { waitMs, uplink } = this.#host;
    const ownWaitMs = Math.round(waitMs * TIER_SHARE ** (uplink?.above.length ?? 0));
    return Math.max(endMs + route.latenessMs, this.#startedMs, firstMs) + ownWaitMs;
  }

  /** The last boundary whose deadline has passed, if nobody has reported for it. */
  lastOverdue({ route, calendar }: Course): number {
    return calendar.boundaryAtOrBefore(this.#host.clock.read().wallMs - this.#host.waitMs - route.latenessMs);
  }
}
