/** What a gateway asks of any way in or out. */
import type { Rejection } from '../runtime/input/batch.js';
import type { Result } from '../runtime/results.js';
import type { Dialogue } from './dialogue.js';
import type { Frame } from './text.js';

export type LinkStatus =
  | { readonly isUp: true }
  /** It is tried again, unless `isFinal`. */
  | { readonly isUp: false; readonly reason: string; readonly isFinal?: boolean };

export interface InputEvents {
  onStatus(status: LinkStatus): void;
  /** `topic` is where the transport has such a thing. */
  onFrame(frame: Frame, topic?: string): void;
  /** For what is turned away before it can be decoded. */
  onRejected(rejection: Rejection, frame: Frame, topic?: string): void;
  onWarning(message: string): void;
  /** Starts the talk with a device that has to be asked, if this is one. */
  converse(): Dialogue | undefined;
  /** How many frames have made sense so far. */
  readonly understoodCount: number;
}

export interface OutputEvents {
  onStatus(status: LinkStatus): void;
  onLost(resultCount: number, reason: string): void;
}

export interface Closable {
  close(): Promise<void>;
}

/** Never throws and never blocks on a network: what it cannot deliver it reports as lost. */
export interface Output extends Closable {
  write(result: Result): void;
  /** Ends a run of writes that belong together. */
  flush(): void;
}
