import * as z from 'zod';
import { SECOND_MS } from '../../../runtime/time.js';
import type { Carrier, TreeHost } from '../link.js';
import { faultOfText, type QueriesKeeper, queriesOf, STANCES, type Verdict } from './keeper.js';
import { describeReport, type PushStatus, type Report } from './status.js';

/** In a parent's hello it is the digest on offer, and in a child's a report. */
const NOTE = 'queries';
/** A child that still wants the text is sent it this often, and one longer than `RESEND_LENGTH` less often in proportion. */
const RESEND_MS = 10 * SECOND_MS;
const RESEND_LENGTH = 16 * 1024;
const PROBLEM_LENGTH_MAX = 1000;

const digest = z.string().regex(/^[0-9a-f]{16}$/);
const full = z.object({ digest, text: z.string() });
const report = z.object({
  offered: digest,
  stance: z.enum(STANCES),
  running: digest.nullable(),
  problem: z.string().max(PROBLEM_LENGTH_MAX).exactOptional(),
});

/** Offers queries to children by their digest, sends them to those that want them, and answers a parent's offer. */
export class Push implements Carrier {
  readonly lane = 'queries';
  #offered: string | undefined;
  #heard: string | undefined;
  #report: Report | undefined;
  readonly #reports = new Map<string, Report>();
  /** By the monotonic clock, when each child that wants the text is next to be sent it. */
  readonly #wanting = new Map<string, number>();
  readonly #parent: string | undefined;
  readonly #keeper: QueriesKeeper | undefined;
  readonly #host: TreeHost;

  /** A gateway with no `keeper` cannot be started again, and declines. A fallback's offers are not heard, only `parent`'s. */
  constructor(host: TreeHost, keeper: QueriesKeeper | undefined, parent: string | undefined) {
    [this.#host, this.#keeper, this.#parent] = [host, keeper, parent];
    host.children?.listen(NOTE, (value, child) => this.#hearReport(value, child));
    host.uplink?.listen(NOTE, (value, from) => {
      this.#heard = from === parent ? digest.safeParse(value).data : undefined;
    });
  }

  receive(_body: unknown, child: string): void {
    this.#host.children?.complain(child, 'malformed', `${child} has sent queries, which only go down`);
  }

  onRequest(unchecked: unknown): void {
    const sent = full.safeParse(unchecked).data;
    if (sent === undefined || this.#parent === undefined || faultOfText(sent.text) !== undefined) return;
    const queries = queriesOf(sent.text);
    const isWanted = this.#report?.stance === 'wanted' && queries.digest === this.#heard;
    if (isWanted) this.#keeper?.take(queries, this.#parent);
  }

  turn(): number {
    this.#answer();
    this.#offer();
    return Infinity;
  }

  /** Undefined where nothing is pushed, from here or to here. */
  describe(): PushStatus | undefined {
    if (this.#keeper === undefined) return undefined;
    const { digest, path, pushedBy = null } = this.#keeper.inForce;
    const [report = null, offered = null] = [this.#report, this.#offered];
    if ((pushedBy ?? report ?? offered) === null) return undefined;
    const children = [...this.#reports].filter(([, each]) => each.offered === offered);
    return { inForce: { digest, path, pushedBy }, report, offered, children: Object.fromEntries(children) };
  }

  #answer(): void {
    const [offered, parent, keeper] = [this.#heard, this.#parent, this.#keeper];
    let report: Report | undefined;
    if (offered !== undefined && parent !== undefined) {
      const { stance, problem }: Verdict = keeper?.consider(offered, parent) ?? { stance: 'declined' };
      const running = keeper?.inForce.digest ?? null;
      report = { offered, stance, running, ...(problem && { problem: problem.slice(0, PROBLEM_LENGTH_MAX) }) };
    }
    this.#report = report;
    this.#host.uplink?.announce(NOTE, report);
  }

  #offer(): void {
    const { children, clock, log } = this.#host;
    const offer = this.#keeper?.offer;
    if (children === undefined || offer === undefined) return;
    const { digest, text } = offer;
    if (digest !== this.#offered) {
      this.#offered = digest;
      this.#wanting.clear();
      children.announce(NOTE, digest);
      log('info', `offering the queries ${digest} to the children`);
    }
    const { monotonicMs } = clock.read();
    const due = [...this.#wanting].filter(([, dueMs]) => dueMs <= monotonicMs);
    const silent = new Set(
      due.length > 0 ? children.states().flatMap(({ name, isSilent }) => (isSilent ? name : [])) : [],
    );
    for (const [child] of due) {
      this.#wanting.set(child, monotonicMs + RESEND_MS * Math.max(1, text.length / RESEND_LENGTH));
      if (!silent.has(child)) children.ask(child, this.lane, { digest, text });
    }
  }

  #hearReport(value: unknown, child: string): void {
    const [before, said] = [this.#reports.get(child), report.safeParse(value).data];
    const isCurrent = said !== undefined && said.offered === this.#offered;
    if (!isCurrent || said.stance !== 'wanted') this.#wanting.delete(child);
    else if (!this.#wanting.has(child)) this.#wanting.set(child, -Infinity);
    if (!isCurrent) return;
    this.#reports.set(child, said);
    if (before?.offered === said.offered && before.stance === said.stance) return;
    if (said.stance !== 'wanted' && said.stance !== 'swapping')
      this.#host.log(said.stance === 'running' ? 'info' : 'warn', `${child} ${describeReport(said)}`);
  }
}
