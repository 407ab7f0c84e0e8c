import { createRequire } from 'node:module';
import { type OpenPort, UNSENT_BYTES_MAX } from './port.js';

/** Throws if the package or its binding is missing. Under `import`, Node 20 ends the process for the latter, caught or not. */
export function loadSerialLibrary(): typeof import('serialport') {
  return createRequire(import.meta.url)('serialport');
}

export const openNativePort: OpenPort = async (settings, { onData, onGone }) => {
  const { SerialPort } = loadSerialLibrary();
  const port = new SerialPort({ ...settings, autoOpen: false });
  await new Promise<void>((resolve, reject) => port.open((error) => (error ? reject(error) : resolve())));
  port.on('data', onData).on('error', onGone).on('close', onGone);
  return {
    write: (frame) => void (port.isOpen && port.writableLength < UNSENT_BYTES_MAX && port.write(frame)),
    // A port that hangs up between two reads gives the library endless empty reads and no event, but this call fails.
    probe: () => void (port.isOpen && port.drain((error) => error && onGone())),
    close: () => new Promise((resolve) => (port.isOpen ? port.close(() => resolve()) : resolve())),
  };
};
