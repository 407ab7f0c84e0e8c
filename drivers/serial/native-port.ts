import { SerialPort } from 'serialport';
import { type OpenPort, UNSENT_BYTES_MAX } from './port.js';

export const openNativePort: OpenPort = async (settings, { onData, onGone }) => {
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
