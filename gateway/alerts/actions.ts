import type { Notice } from '../../drivers/notice.js';
import { refuse } from '../../runtime/errors.js';
import { fingerprint } from '../../runtime/fingerprint.js';
import { coerceNumber } from '../../runtime/input/coerce.js';
import { DAY_MS, formatTime } from '../../runtime/time.js';
import type { TimeZone } from '../../runtime/time-zone.js';
import { describeTransport } from '../config/setup.js';
import type { AlertDesk } from './desk.js';
import type { DeskHost } from './host.js';
import type {
  AlertList,
  AlertRequest,
  Done,
  HistoryEntry,
  ListedAlert,
  Scope,
  SilenceRequest,
  TestReport,
} from './protocol.js';
import { covers, findRule, nameOfScope, scopeOf, wholeKeyOf } from './scope.js';

const SILENCE_MAX_MS = 366 * DAY_MS;
const ALL_HINT = 'weir alerts lists what is raised, and the silences';

/** What a person can do about alerts. A request that is wrong throws a `WeirError` and changes nothing. */
export class AlertActions {
  readonly #desk: AlertDesk;
  readonly #host: DeskHost;
  readonly #zone: TimeZone | undefined;

  /** `zone` is that of a time written without one. */
  constructor(desk: AlertDesk, host: DeskHost, zone: TimeZone | undefined) {
    [this.#desk, this.#host, this.#zone] = [desk, host, zone];
  }

  list(): AlertList {
    const latches = this.#latches();
    const alerts = this.#desk.list().map((alert) => ({ ...alert, clearsOnAck: latches(alert) ?? true }));
    return { alerts, silences: this.#desk.silences };
  }

  history(): { history: HistoryEntry[] } {
    return { history: this.#desk.history.read() };
  }

  /** Ends the reminders, and clears what only a person can. The first to acknowledge is the one on record. */
  ack(request: AlertRequest): Done {
    const scope = this.#scopeOf(request);
    const alerts = this.#desk.list().filter((alert) => covers(scope, alert));
    if (alerts.length === 0) refuse('not-raised', undefined, 'no such alert is raised', ALL_HINT);
    const latches = this.#latches();
    const done = alerts.flatMap((alert) => {
      const { id, query, key, origin, acknowledged } = alert;
      if (acknowledged !== undefined && latches(alert) === false) return [];
      const entry = this.#record({ event: 'ack', query, key, origin, id }, request);
      this.#desk.acknowledge(alert, { time: entry.time, by: request.by, note: request.note });
      if (latches(alert)) this.#host.dismiss(query, key, 'acknowledged');
      else if (latches(alert) === undefined) this.#desk.clear(alert, 'acknowledged');
      return entry;
    });
    return { done };
  }

  silence(request: SilenceRequest): Done {
    const [scope, until] = [this.#scopeOf(request), this.#endOf(request)];
    this.#desk.silence({ ...scope, until, by: request.by, note: request.note });
    return { done: [this.#record({ event: 'silence', ...scope, until }, request)] };
  }

  /** Ends each silence that lies within what is asked for. */
  unsilence(request: AlertRequest): Done {
    // A silence may outlive its alert, and then the program cannot vouch for its name.
    const asWritten = nameOfScope({ query: request.alert, key: request.key, origin: request.origin });
    const own = request.alert && this.#desk.silences.find((silence) => nameOfScope(silence) === asWritten);
    const scope = own || this.#scopeOf(request);
    const silences = this.#desk.silences.filter((silence) => covers(scope, silence));
    if (silences.length === 0) refuse('not-silenced', undefined, 'there is no such silence', ALL_HINT);
    for (const silence of silences) this.#desk.unsilence(silence);
    const ended = silences.map(({ query, key, origin }) => ({ event: 'unsilence', query, key, origin }) as const);
    return { done: ended.map((deed) => this.#record(deed, request)) };
  }

  /** Clears the keys that are raised, and stops timing a key that is given whole, raised or not. */
  forget(request: AlertRequest): Done {
    const scope = this.#scopeOf(request);
    const timed = this.#host.rules().flatMap((rule) => {
      const key = wholeKeyOf(scope, rule);
      return key && covers({ query: scope.query, origin: scope.origin }, { query: rule.name, key })
        ? { query: rule.name, key, origin: undefined, id: undefined }
        : [];
    });
    const raised = this.#desk.list().filter((alert) => covers(scope, alert));
    const keys = new Map([...timed, ...raised].map((each) => [nameOfScope(each), each]));
    if (keys.size === 0) refuse('not-raised', undefined, 'no such alert is raised', 'give a value for each BY column');
    const done = [...keys.values()].map(({ query, key, origin, id }) => {
      const entry = this.#record({ event: 'forget', query, key, origin, id }, request);
      if (origin === undefined) this.#host.dismiss(query, key, 'forgotten');
      if (id !== undefined) this.#desk.clear({ id, origin }, 'forgotten');
      return entry;
    });
    return { done };
  }

  /** Sends a marked `fire` through the alert's outputs, past any silence or grouping. It raises nothing. */
  async test(request: AlertRequest): Promise<TestReport> {
    const { alert = refuse('bad-request', undefined, 'no alert is named', 'give the name of the one to test') } =
      request;
    const { name: query, columns, severity } = findRule(alert, this.#host.rules());
    const { key } = scopeOf(request, this.#host.rules());
    const time = this.#host.clock.read().wallMs;
    const id = `test-${fingerprint([query, time, this.#host.clock.random()])}`;
    const row = { ...Object.fromEntries(columns.map(({ name }) => [name, null])), ...key };
    const notice: Notice = { query, time, op: 'fire', row, id, severity, test: true };
    this.#record({ event: 'test', query, key, id }, request);
    const outputs = this.#host.recipientsOf(notice).map(async (recipient) => {
      const problem = await recipient.test(notice);
      return {
        output: describeTransport(recipient.setup.transport),
        delivered: problem === undefined,
        ...(problem !== undefined && { problem }),
      };
    });
    return { id, outputs: await Promise.all(outputs) };
  }

  #scopeOf(request: AlertRequest): Scope {
    const raised = this.#desk.list();
    const byId = raised.find((alert) => alert.id === request.alert && covers({ origin: request.origin }, alert));
    if (byId !== undefined && request.key !== undefined)
      refuse('bad-request', undefined, 'an id stands for one key already', 'leave the key out, or give the name');
    if (byId === undefined) return scopeOf(request, this.#host.rules());
    return { query: byId.query, key: byId.key, origin: byId.origin ?? (this.#host.hasChildren ? null : undefined) };
  }

  /** Whether an alert waits for an acknowledgement here. Undefined for one of this gateway's that the engine has lost. */
  #latches(): (alert: ListedAlert) => boolean | undefined {
    const own = new Map(this.#host.raised().map(({ id, latches }) => [id, latches]));
    return ({ id, origin }) => (origin === undefined ? own.get(id) : false);
  }

  #endOf({ for: forMs, until }: SilenceRequest): number {
    const hint = 'give it a length such as 2h, or an end such as 2024-05-01T10:15:00Z';
    if ((forMs === undefined) === (until === undefined))
      refuse('bad-request', undefined, 'a silence needs either for or until', hint);
    const nowMs = this.#host.clock.read().wallMs;
    const column = { name: 'until', type: 'TIMESTAMP', inSeconds: false } as const;
    const endMs = forMs === undefined ? coerceNumber(until, column, { zone: this.#zone }) : nowMs + Math.ceil(forMs);
    if (typeof endMs !== 'number' || Number.isNaN(endMs))
      return refuse('bad-time', undefined, `${until} is not a time`, hint);
    if (endMs > nowMs && endMs <= nowMs + SILENCE_MAX_MS) return endMs;
    const message = `${formatTime(endMs)} is ${endMs > nowMs ? 'more than a year away' : 'in the past'}`;
    return refuse('bad-time', undefined, message, `the gateway's clock says ${formatTime(nowMs)}`);
  }

  #record(deed: Omit<HistoryEntry, 'time'>, { by, note }: AlertRequest): HistoryEntry {
    const entry = { time: this.#host.clock.read().wallMs, ...deed, by, note };
    this.#desk.history.add(entry);
    return entry;
  }
}
