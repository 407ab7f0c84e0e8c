import { existsSync } from 'node:fs';
import { machine } from 'node:os';
import type { OpenPort } from './port.js';

export type SerialDriver = 'native' | 'stty';

/** The binding that the library ships for musl has crashed on ARM, and a crash cannot be caught. */
function isBindingRisky(): boolean {
  return process.arch.startsWith('arm') && ['armhf', machine()].some((name) => existsSync(`/lib/ld-musl-${name}.so.1`));
}

/** With no choice made, the native one where it is safe and loads. */
export async function loadSerialDriver(choice: SerialDriver | undefined): Promise<OpenPort> {
  if (choice === 'native' || (choice === undefined && !isBindingRisky())) {
    try {
      return (await import('./native-port.js')).openNativePort;
    } catch (error) {
      if (choice === 'native') throw error;
    }
  }
  return (await import('./stty-port.js')).openSttyPort;
}
