/** What the alert routes take and give. Times are Unix ms. */
import type { Row, Value } from '../../runtime/values.js';

export const ALERT_ROUTES = {
  list: '/api/alerts',
  history: '/api/alerts/history',
  ack: '/api/alerts/ack',
  silence: '/api/alerts/silence',
  unsilence: '/api/alerts/unsilence',
  forget: '/api/alerts/forget',
  test: '/api/alerts/test',
} as const;

/** Who did something. It is taken on trust, since the API has no accounts. */
export interface Signature {
  readonly by: string;
  readonly note?: string | undefined;
}

export interface AlertRequest extends Signature {
  /** An alert's name, or the id of a raised one. */
  readonly alert?: string | undefined;
  /** Values for some of its BY columns. */
  readonly key?: Readonly<Record<string, Value>> | undefined;
  /** The gateway below that raised it. */
  readonly origin?: string | undefined;
  /** Says that leaving out all of those was meant. */
  readonly all?: boolean | undefined;
}

export interface SilenceRequest extends AlertRequest {
  /** In ms. */
  readonly for?: number | undefined;
  readonly until?: string | number | undefined;
}

export interface Acknowledgement extends Signature {
  readonly time: number;
}

/** Which alerts are meant. A part that is left out fits any. */
export interface Scope {
  readonly query?: string | undefined;
  readonly key?: Row | undefined;
  /** The gateway below that raised it, or null for this one. */
  readonly origin?: string | null | undefined;
}

export interface Silence extends Scope, Signature {
  readonly until: number;
}

export interface ListedAlert {
  readonly id: string;
  readonly query: string;
  readonly key: Row;
  /** The gateway below that raised it. */
  readonly origin?: string | undefined;
  readonly severity: string | undefined;
  readonly since: number;
  readonly stale: boolean;
  /** That of its latest notice. */
  readonly row: Row;
  readonly acknowledged?: Acknowledgement | undefined;
  readonly silencedUntil?: number | undefined;
}

export interface AlertList {
  readonly alerts: readonly (ListedAlert & { readonly clearsOnAck: boolean })[];
  readonly silences: readonly Silence[];
}

export interface HistoryEntry extends Scope, Partial<Signature> {
  readonly time: number;
  /** The first three are the engine's doing, and the rest a person's. */
  readonly event: 'fire' | 'stale' | 'clear' | 'ack' | 'silence' | 'unsilence' | 'forget' | 'test';
  readonly id?: string | undefined;
  readonly reason?: string | undefined;
  readonly until?: number;
  /** No output was told, because of a silence. */
  readonly silenced?: true | undefined;
}

/** What a request led to, as the history has it. */
export interface Done {
  readonly done: readonly HistoryEntry[];
}

export interface TestReport {
  readonly id: string;
  readonly outputs: readonly { readonly output: string; readonly delivered: boolean; readonly problem?: string }[];
}

export interface AlertCounts {
  readonly raised: number;
  readonly acknowledged: number;
  readonly silenced: number;
  /** Notices since the start that went out as they were, since no more raised alerts could be kept. */
  readonly unlisted: number;
}

export interface AlertsStatus extends AlertCounts {
  /** Why the last ping failed, if it did. */
  readonly heartbeatFault: string | undefined;
}
