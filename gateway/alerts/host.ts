/** What the alert desk needs of the gateway around it. */
import type { Clock } from '../../drivers/clock.js';
import type { Notice } from '../../drivers/notice.js';
import type { RaisedAlert } from '../../runtime/alerts/alert-state.js';
import type { Row } from '../../runtime/values.js';
import type { OutputSetup } from '../config/setup.js';
import type { Log } from '../log.js';
import type { Store } from '../store/store.js';
import type { Rule } from './scope.js';

/** A running output. */
export interface Recipient {
  /** The same after a restart. */
  readonly number: number;
  readonly setup: OutputSetup;
  write(notice: Notice): void;
  /** Writes a notice, and resolves to what has kept it from arriving, if anything has. */
  test(notice: Notice): Promise<string | undefined>;
}

export interface DeskHost {
  readonly clock: Clock;
  readonly log: Log;
  readonly store: Store;
  /** Whether alerts may come from other gateways. */
  readonly hasChildren: boolean;
  /** These two are as the engine's, and also answer for the alerts that the gateway raises itself. */
  raised(): readonly Omit<RaisedAlert, 'key'>[];
  dismiss(query: string, key: Row, reason: string): void;
  /** The program's alerts as they now are, and the built-in ones. */
  rules(): readonly Rule[];
  recipientsOf(notice: Pick<Notice, 'query' | 'row'>): readonly Recipient[];
}
