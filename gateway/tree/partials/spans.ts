/**
 * Makes room in a full outbox with no loss of readings, by merging two waiting partials of the same gateways into one of twice
 * the length. The shortest go first, so a long outage comes through at one even resolution.
 */
import { orReject } from '../../../drivers/formats/malformed.js';
import type { WaitingParcel } from '../link.js';
import type { Context } from './context.js';
import type { Courier } from './courier.js';
import { type Cell, type Course, nameOfCell } from './course.js';
import { encodeToFit, Merging } from './merging.js';
import { CHECKS, decodePartial, type Partial } from './partial.js';
import { nameOfSet } from './pool.js';

/** A span that reaches past the horizon is refused whole, so it may be no more than this share of that. */
const HORIZON_SHARE = 1 / 8;
/** How many parcels one call reads before it makes do with the pairs that it knows. */
const READS_MAX = 64;
const SINGLES_MAX = 4096;

/** A waiting partial that is half of a span. */
interface Half {
  readonly id: number;
  readonly partial: Partial;
  readonly course: Course;
  readonly cell: Cell;
  readonly span: Cell;
}

/** Each parcel is read once to be paired. Memory: two ids for each pair that is waiting. */
export class Spans {
  madeCount = 0;
  #readId = 0;
  /** The halves that lack their other, by span, side and gateways. */
  readonly #singles = new Map<string, number>();
  /** By the length of their span, the oldest first. */
  readonly #pairs = new Map<number, [earlier: number, later: number][]>();
  readonly #context: Context;
  readonly #courier: Courier;

  constructor(context: Context, courier: Courier) {
    [this.#context, this.#courier] = [context, courier];
    context.host.store.onMoved.add(() => {
      this.#readId = 0;
    });
  }

  /** Returns whether it made one. */
  relieve(): boolean {
    const courses = this.#context.courses();
    if (!courses.all.some((course) => course.isTiled && courses.canFinish(course))) return false;
    for (let isAllRead = false; ; ) {
      isAllRead ||= this.#readMore();
      while (this.#pairs.size > 0) if (this.#join(this.#takePair())) return true;
      if (isAllRead) return false;
    }
  }

  /** Returns whether it has come to the end. */
  #readMore(): boolean {
    for (let reads = 0; reads < READS_MAX; reads++) {
      const [parcel] = this.#courier.uplink.waiting('partials', this.#readId, 1);
      if (parcel === undefined) return true;
      this.#readId = parcel.id;
      const half = this.#halfOf(parcel);
      if (half !== undefined) this.#pair(half);
    }
    return false;
  }

  #pair({ id, partial, cell, span }: Half): void {
    const isLater = cell.end === span.end;
    const [own, other] = [isLater, !isLater].map(
      (side) => `${nameOfCell(span)} ${nameOfSet(partial.contributors)} ${side}`,
    );
    const otherId = this.#singles.get(other);
    if (otherId === undefined || this.#halfAt(otherId) === undefined) {
      this.#singles.set(own, id);
      if (this.#singles.size > SINGLES_MAX) this.#singles.delete(this.#singles.keys().next().value as string);
      return;
    }
    const pairs = this.#pairs.get(span.spanMs) ?? [];
    pairs.push(isLater ? [otherId, id] : [id, otherId]);
    this.#pairs.set(span.spanMs, pairs);
    this.#singles.delete(other);
  }

  #takePair(): number[] {
    const shortestMs = Math.min(...this.#pairs.keys());
    const pairs = this.#pairs.get(shortestMs) as number[][];
    if (pairs.length === 1) this.#pairs.delete(shortestMs);
    return pairs.shift() as number[];
  }

  /** Either half may have been delivered or replaced since they were paired. */
  #join(ids: readonly number[]): boolean {
    const halves = ids.flatMap((id) => this.#halfAt(id) ?? []);
    if (halves.length === 1) this.#pair(halves[0]);
    if (halves.length < 2) return false;
    const [{ course, span, partial: earlier }, { span: other, partial: later }] = halves;
    const [name, otherName] = [earlier, later].map(({ contributors }) => nameOfSet(contributors));
    if (nameOfCell(span) !== nameOfCell(other) || name !== otherName) return false;
    const merging = new Merging(this.#context, course);
    if (halves.some(({ cell, partial }) => merging.add(cell, partial, partial.groups, 'next'))) return false;
    const state = merging.take(span);
    const contributors = earlier.contributors.map(({ name, readings, check }, index) => ({
      name,
      readings: readings + later.contributors[index].readings,
      check: (check + later.contributors[index].check) % CHECKS,
    }));
    const { name: origin, epoch } = this.#context.host;
    const head = {
      origin,
      epoch,
      revision: earlier.revision + later.revision,
      isPartial: state.isPartial,
      contributors,
    };
    for (const id of ids) this.#courier.uplink.withdraw(id);
    this.#courier.postApart(course, span, head, encodeToFit(this.#context, course, state));
    this.madeCount++;
    return true;
  }

  #halfAt(id: number): Half | undefined {
    const [parcel] = this.#courier.uplink.waiting('partials', id - 1, 1);
    return parcel?.id === id ? this.#halfOf(parcel) : undefined;
  }

  /** Only a stream that the root can finish for any stretch of time has any use for a span. */
  #halfOf({ id, body }: WaitingParcel): Half | undefined {
    const courses = this.#context.courses();
    const partial = orReject('malformed', { reject() {} }, () => decodePartial(body));
    const course = partial && courses.named(partial.query);
    if (!partial || course?.route.fingerprint !== partial.plan || !courses.canFinish(course)) return undefined;
    const spanMs = 2 * (partial.end - partial.start);
    const end = Math.ceil(partial.end / spanMs) * spanMs;
    const [cell, span] = [course.cellOf(partial), course.cellOf({ start: end - spanMs, end })];
    return cell && span && spanMs <= HORIZON_SHARE * this.#context.host.horizonMs
      ? { id, partial, course, cell, span }
      : undefined;
  }
}
