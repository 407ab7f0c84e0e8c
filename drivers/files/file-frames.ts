/** Cuts a file into the frames that its format takes. */
import type { Rejection } from '../../runtime/input/batch.js';
import { type ChosenFormat, chooseFormat, type Decoding } from '../decoding.js';
import type { Format } from '../formats/decoder.js';
import { GUESS_LINES_MAX, guessFormat } from '../formats/guess.js';
import type { Delivery } from '../intake.js';
import { LineSplitter } from '../lines.js';
import type { TopicPattern } from '../mqtt/topics.js';
import { decodeTextStream, unzipped } from './text-file.js';

const FRAME_LENGTH_MAX = 1024 * 1024;
/** Small, so that a place in a binary file is close to the fault, and so that a chunk seldom overfills a batch. */
const CHUNK_BYTES = 256;

export interface FileFrame extends Delivery {
  /** Its line or, for bytes, its offset. */
  readonly number: number;
  /** It cannot be decoded, and `frame` is only its start. */
  readonly rejection?: Rejection;
}

export interface NamedBytes {
  /** As messages give it. */
  readonly name: string;
  readonly bytes: AsyncIterable<Uint8Array>;
}

export interface OpenedFile {
  readonly format: Format;
  /** As many at a time as one read gives. Memory: those, and one unfinished frame. */
  readonly frames: AsyncIterable<readonly FileFrame[]>;
}

export function placeOf(name: string, { frame, number }: FileFrame): string {
  return typeof frame === 'string' ? `${name}:${number}` : `${name}, near byte ${number}`;
}

export async function openFile({ name, bytes }: NamedBytes, { format, topic }: Decoding): Promise<OpenedFile> {
  if (format?.framing === 'chunk') return { format: await format.load(), frames: chunksOf(bytes) };
  if (format?.framing === 'packet' && topic === undefined)
    return { format: await format.load(), frames: wholeOf(bytes) };
  const lines = linesOf(bytes, topic, format);
  const first: FileFrame[] = [];
  // Two lines are enough to wait for, since a pipe may be slow.
  while (format === undefined && first.length < 2) {
    const next = await lines.next();
    if (next.done) break;
    for (const line of next.value) first.push(line);
  }
  const firstLines = first.slice(0, GUESS_LINES_MAX).map(({ frame }) => String(frame));
  async function* frames(): AsyncGenerator<readonly FileFrame[]> {
    try {
      yield first;
      yield* lines;
    } finally {
      await lines.return(undefined);
    }
  }
  return { format: await (format ?? chooseFormat(guessFormat(name, firstLines))).load(), frames: frames() };
}

async function* linesOf(
  bytes: AsyncIterable<Uint8Array>,
  topic: TopicPattern | undefined,
  format: ChosenFormat | undefined,
): AsyncGenerator<FileFrame[]> {
  const lines: FileFrame[] = [];
  const onLine = (frame: string, number: number): void => {
    if (frame.trim() === '') return;
    lines.push({ frame, number, ...(topic && splitMessage(frame, topic, format?.framing === 'packet')) });
  };
  const splitter = new LineSplitter(FRAME_LENGTH_MAX, {
    onLine,
    onTooLong: (rejection, frame, number) => lines.push({ frame, number, rejection }),
  });
  for await (const text of decodeTextStream(bytes)) {
    splitter.write(text);
    yield lines.splice(0);
  }
  const { text, number } = splitter.takeRest();
  onLine(text, number);
  yield lines;
}

/** A line as `mosquitto_sub -v` writes it, or for bytes `mosquitto_sub -F '%t %x'`. A topic may hold spaces. */
function splitMessage(line: string, pattern: TopicPattern, isHex: boolean): Delivery | undefined {
  const [, topic, payload] = /^([^{[]+?) ([{[].*)$/s.exec(line) ?? /^([^{[\s]+) (.*)$/s.exec(line) ?? [];
  if (topic === undefined || pattern.match(topic) === undefined) return undefined;
  return { topic, frame: isHex ? Buffer.from(payload, 'hex') : payload };
}

async function* chunksOf(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<FileFrame[]> {
  let offset = 0;
  for await (const chunk of unzipped(bytes)) {
    const frames: FileFrame[] = [];
    for (let start = 0; start < chunk.length; start += CHUNK_BYTES)
      frames.push({ frame: chunk.subarray(start, start + CHUNK_BYTES), number: offset + start });
    offset += chunk.length;
    yield frames;
  }
}

async function* wholeOf(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<FileFrame[]> {
  let frame: Uint8Array = new Uint8Array();
  for await (const chunk of unzipped(bytes)) {
    frame = Buffer.concat([frame, chunk]);
    if (frame.length <= FRAME_LENGTH_MAX) continue;
    const detail = `a file in this format is one message, of at most ${FRAME_LENGTH_MAX} bytes`;
    yield [{ frame, number: 0, rejection: { reason: 'too-long', detail } }];
    return;
  }
  if (frame.length > 0) yield [{ frame, number: 0 }];
}
