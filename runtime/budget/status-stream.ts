/** The built-in stream on which an engine tells of each step away from exact and back, and the alert that watches it. */
import type { SourceText } from '../errors.js';
import type { StreamSchema } from '../input/schema.js';
import { DAY_MS } from '../time.js';

export const BUILT_IN_PREFIX = 'weir_';

/** What has been given up, in the order of how much is lost. */
export const DEGRADATIONS = ['synopses', 'panes', 'sampled', 'overflow', 'truncated'] as const;
export type Degradation = (typeof DEGRADATIONS)[number];

export interface StatusEvent {
  readonly time: number;
  readonly query: string;
  /** A degradation that has begun; `exact` once the last has ended; or that it had to be `restarted` or `stopped`. */
  readonly event: Degradation | 'exact' | 'restarted' | 'stopped';
  readonly detail: string;
  /** Whether the query is an alert that may now miss something. */
  readonly blind: boolean;
}

export const STATUS_STREAM: StreamSchema = {
  kind: 'stream',
  name: 'weir_status',
  columns: [
    { name: 'time', type: 'TIMESTAMP', inSeconds: false },
    { name: 'query', type: 'TEXT', inSeconds: false },
    { name: 'event', type: 'TEXT', inSeconds: false },
    { name: 'detail', type: 'TEXT', inSeconds: false },
    { name: 'blind', type: 'BOOLEAN', inSeconds: false },
  ],
  key: [1],
  timeColumn: undefined,
  latenessMs: 0,
  retainMs: 7 * DAY_MS,
  limits: {},
};

export const BLIND_ALERT = 'weir_blind';

export const BUILT_IN_ALERT: SourceText = {
  name: 'built in',
  text: `CREATE ALERT ${BLIND_ALERT} BY query AS SELECT query, event, detail, blind FROM weir_status FIRE WHEN blind SEVERITY critical`,
};
