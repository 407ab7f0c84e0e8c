import type { Clock } from '../../../drivers/clock.js';
import type { Log } from '../../log.js';
import type { Store } from '../../store/store.js';
import type { Transports } from '../../transports.js';
import type { Carrier } from '../link.js';
import type { Identity } from './identity.js';

/** What both ends of the links are given. */
export interface LinkHost {
  readonly name: string;
  readonly identity: Identity;
  readonly clock: Clock;
  readonly log: Log;
  readonly store: Store;
  readonly transports: Pick<Transports, 'openChannel'>;
  /** The longest that this gateway takes to commit. */
  readonly commitMs: number;
  carriers(): readonly Carrier[];
  wake(): void;
}

/** For what has only to differ from the last few. It takes five bytes. */
export function drawToken(clock: Clock, last = 0): number {
  // A test's clock may give the same number every time.
  return (last + clock.read().wallMs + 1 + Math.floor(clock.random() * 2 ** 31)) % 2 ** 32;
}
