import { createReadStream, readFileSync } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

const SIGNATURE_BYTES = 2;

/** By the byte order mark or, without one, by the zero byte that UTF-16 puts beside each ASCII character. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return 'utf-16be';
  return 'utf-8';
}

/** A small file, such as queries or a config, as its editor saved it: UTF-8, UTF-16, or failing those Windows-1252. */
export function readTextFile(path: string): string {
  const bytes = readFileSync(path);
  let text: string;
  try {
    text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    text = new TextDecoder('windows-1252').decode(bytes);
  }
  return text.replace(/\r\n?/g, '\n');
}

/** The file is opened only once it is read. */
export function bytesOfFile(path: string): AsyncIterable<Uint8Array> {
  return { [Symbol.asyncIterator]: () => createReadStream(path)[Symbol.asyncIterator]() };
}

/** The bytes of a stream, gzipped or not. */
export async function* unzipped(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { signature, chunks } = await peek(bytes);
  const isZipped = signature[0] === 0x1f && signature[1] === 0x8b;
  // Errors reach the reader through the last stream, so the callback has nothing to do.
  yield* isZipped ? pipeline(Readable.from(chunks), createGunzip(), () => {}) : chunks;
}

/** The text of a byte stream of any length, chunk by chunk: UTF-8 or UTF-16, gzipped or not. */
export async function* decodeTextStream(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const { signature, chunks } = await peek(unzipped(bytes));
  const decoder = new TextDecoder(encodingOf(signature));
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

/** Looks at the first bytes of a stream without using them up. */
async function peek(
  bytes: AsyncIterable<Uint8Array>,
): Promise<{ signature: Uint8Array; chunks: AsyncIterable<Uint8Array> }> {
  const iterator = bytes[Symbol.asyncIterator]();
  let signature: Uint8Array = new Uint8Array();
  while (signature.length < SIGNATURE_BYTES) {
    const next = await iterator.next();
    if (next.done) break;
    signature = Buffer.concat([signature, next.value]);
  }
  async function* chunks(): AsyncGenerator<Uint8Array> {
    try {
      yield signature;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      // A reader that gives up at the first chunk must still close the file.
      await iterator.return?.();
    }
  }
  return { signature, chunks: chunks() };
}
