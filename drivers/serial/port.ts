/** An open serial port, whichever way it was opened. */
import type { Frame } from '../text.js';

export interface PortSettings {
  readonly path: string;
  readonly baudRate: number;
  readonly parity: 'none' | 'even' | 'odd';
  readonly stopBits: 1 | 2;
}

export interface PortEvents {
  onData(chunk: Uint8Array): void;
  onGone(): void;
}

export interface Port {
  /** A port that takes nothing loses what is written, so that nothing piles up. */
  write(frame: Frame): void;
  /** Calls `onGone` if the port has hung up without saying so. */
  probe(): void;
  close(): Promise<void>;
}

export type OpenPort = (settings: PortSettings, events: PortEvents) => Promise<Port>;

export const PERMISSION_ADVICE =
  'permission denied; add this user to the dialout group (sudo usermod -aG dialout $USER), and log in again';

export const UNSENT_BYTES_MAX = 1024;
