/** Opens a port with no native code, for machines on which the library's binding is missing or would crash. */
import { execFile } from 'node:child_process';
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { promisify } from 'node:util';
import { codeOf } from '../system-errors.js';
import { bytesOfFrame } from '../text.js';
import type { OpenPort, PortSettings } from './port.js';

/** The kernel holds 4,096 bytes, which is 350 ms at 115,200 baud. */
const POLL_MS = 20;
const READ_BYTES = 4096;
const READS_PER_POLL_MAX = 16;
const STTY_TIMEOUT_MS = 5000;

function argumentsOf({ path, baudRate, parity, stopBits }: PortSettings): string[] {
  const framing = { none: '-parenb', even: 'parenb -parodd', odd: 'parenb parodd' }[parity];
  const modes = `${baudRate} raw -echo -iexten clocal cread -crtscts cs8 ${framing} ${stopBits === 2 ? '' : '-'}cstopb`;
  return [process.platform === 'linux' ? '-F' : '-f', path, ...modes.split(' ')];
}

/** It polls, since Node's own terminal streams reopen the device and may block the process on a write. */
export const openSttyPort: OpenPort = async (settings, { onData, onGone }) => {
  const file = openSync(settings.path, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
  // Its complaints are recognised by their English words.
  const env = { ...process.env, LC_ALL: 'C' };
  try {
    await promisify(execFile)('stty', argumentsOf(settings), { timeout: STTY_TIMEOUT_MS, env });
  } catch (error) {
    closeSync(file);
    const { stderr } = error as { stderr?: string };
    throw new Error(stderr?.trim() || 'the program stty, which sets a port up, cannot be run', { cause: error });
  }
  let isOpen = true;
  const buffer = Buffer.alloc(READ_BYTES);
  /** The count of bytes moved; undefined if the port has none, or no room. */
  const attempt = (move: () => number): number | undefined => {
    try {
      return isOpen ? move() : undefined;
    } catch (error) {
      return codeOf(error) === 'EAGAIN' ? undefined : 0;
    }
  };
  const poll = setInterval(() => {
    for (let reads = 0; reads < READS_PER_POLL_MAX; reads++) {
      const count = attempt(() => readSync(file, buffer));
      if (count === 0) onGone();
      if (!count) return;
      onData(Buffer.from(buffer.subarray(0, count)));
    }
  }, POLL_MS);
  return {
    write: (frame) => void attempt(() => writeSync(file, bytesOfFrame(frame))),
    probe() {},
    async close() {
      clearInterval(poll);
      if (isOpen) closeSync(file);
      isOpen = false;
    },
  };
};
