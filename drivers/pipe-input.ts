import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { lineCutter } from './files/cutter.js';
import { explain } from './system-errors.js';
import type { Closable, InputEvents } from './transport.js';

/** Reads what another program writes, as lines or as bytes. Unlike a file's reader, it never waits to look ahead. */
export function openPipeInput(pipe: Readable, isText: boolean, events: InputEvents): Closable {
  let isClosed = false;
  const lines = lineCutter(({ text, rejection }) => {
    if (rejection !== undefined) events.onRejected(rejection, text);
    else if (text.trim() !== '') events.onFrame(text);
  });
  const end = (reason: string): void => {
    if (isClosed) return;
    lines.end();
    events.onStatus({ isUp: false, reason, isFinal: true });
  };
  events.onStatus({ isUp: true });
  if (isText) pipe.setEncoding('utf8').on('data', lines.write);
  else pipe.on('data', (chunk) => events.onFrame(chunk));
  finished(pipe, { writable: false }).then(
    () => end('it has ended'),
    (error) => end(explain(error)),
  );
  return {
    async close() {
      isClosed = true;
      pipe.destroy();
    },
  };
}
