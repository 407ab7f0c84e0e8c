import { existsSync } from 'node:fs';
import { machine } from 'node:os';
import { loadSerialLibrary, openNativePort } from './native-port.js';
import type { OpenPort } from './port.js';
import { openSttyPort } from './stty-port.js';

export type SerialDriver = 'native' | 'stty';

/** The binding that the library ships for musl has crashed on ARM, and a crash cannot be caught. */
function isBindingRisky(): boolean {
  return process.arch.startsWith('arm') && ['armhf', machine()].some((name) => existsSync(`/lib/ld-musl-${name}.so.1`));
}

/** With no choice made, the native one where it is safe and loads. */
export function loadSerialDriver(choice: SerialDriver | undefined): OpenPort {
  if (choice === 'native' || (choice === undefined && !isBindingRisky())) {
    try {
      loadSerialLibrary();
      return openNativePort;
    } catch (error) {
      if (choice === 'native')
        throw new Error('the serialport package cannot be loaded; use driver: stty', { cause: error });
    }
  }
  return openSttyPort;
}
