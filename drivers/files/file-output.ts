import {
  appendFileSync,
  closeSync,
  fdatasyncSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  statSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { Ledger } from '../transport.js';

const NEWLINE = 10;
/** How much another output may have added to the same file between a mark and its write. */
const OTHERS_BYTES_MAX = 8 * 1024 * 1024;

export interface FileSettings {
  readonly path: string;
  /** A file that would pass this size is first renamed to `path.1`, which replaces the one before. */
  readonly bytesMax: number;
}

/** The end of the file before a write. The inode finds the file again after it is renamed. */
export interface FileMark {
  readonly inode: number;
  readonly size: number;
}

/**
 * Appends results as NDJSON. The file is opened for each write, so it may be moved or deleted at any time. A write that
 * is made again is compared with what the file holds, and only what is missing is added.
 */
export class FileOutput implements Ledger<FileMark> {
  readonly #settings: FileSettings;

  /** Throws if the file cannot be written now, which is more likely a wrong path than a passing fault. */
  constructor(settings: FileSettings) {
    this.#settings = settings;
    mkdirSync(dirname(settings.path), { recursive: true });
    appendFileSync(settings.path, '');
  }

  mark(): FileMark {
    const found = statSync(this.#settings.path, { throwIfNoEntry: false });
    return { inode: found?.ino ?? 0, size: found?.size ?? 0 };
  }

  append(lines: Buffer, mark: FileMark, isRepeat: boolean): void {
    const { path, bytesMax } = this.#settings;
    const missing = isRepeat ? lines.subarray(this.#writtenBytes(lines, mark)) : lines;
    if (missing.length === 0) return;
    const { size } = this.mark();
    if (size > 0 && size + lines.length > bytesMax && missing.length === lines.length) renameSync(path, `${path}.1`);
    withFile(path, 'a+', (file) => {
      const before = fstatSync(file);
      // Something else has left half a line, and that must not spoil ours.
      const isTorn = before.size > 0 && read(file, before.size - 1, 1)[0] !== NEWLINE;
      try {
        appendFileSync(file, isTorn ? Buffer.concat([Buffer.of(NEWLINE), missing]) : missing);
      } catch (error) {
        // A full disk takes part of the write.
        if (fstatSync(file).size > before.size) ftruncateSync(file, before.size);
        throw error;
      }
      if (!before.isFile()) return;
      fdatasyncSync(file);
      if (before.size === 0 && process.platform !== 'win32') withFile(dirname(path), 'r', fsyncSync);
    });
  }

  async close(): Promise<void> {}

  /** The write went to the end of the marked file, whatever that is called now, or else it began a new one. */
  #writtenBytes(lines: Buffer, mark: FileMark): number {
    const { path } = this.#settings;
    const isMarked = (each: string): boolean => lstatSync(each, { throwIfNoEntry: false })?.ino === mark.inode;
    const beside = (): string[] => readdirSync(dirname(path)).map((name) => join(dirname(path), name));
    // Some file systems number their files anew at each mount.
    const marked = this.mark().inode === mark.inode ? path : (beside().find(isMarked) ?? path);
    const written = keepWholeLines(marked, mark.size, lines);
    if (written === lines.length || (marked === path && (written > 0 || this.mark().size === mark.size)))
      return written;
    return written + keepWholeLines(path, 0, lines.subarray(written));
  }
}

/** Returns how many bytes of the lines the file has after `start`, having cut off what a crash left of the next line. */
function keepWholeLines(path: string, start: number, lines: Buffer): number {
  const found = statSync(path);
  if (!found.isFile() || found.size <= start) return 0;
  return withFile(path, 'r+', (file) => {
    // The write may have got no further than the system's cache.
    fdatasyncSync(file);
    const tail = read(file, start, Math.min(found.size - start, lines.length + OTHERS_BYTES_MAX));
    if (tail.includes(lines)) return lines.length;
    const firstLine = lines.subarray(0, lines.indexOf(NEWLINE) + 1);
    const guesses = [0, tail.lastIndexOf(firstLine), tail.lastIndexOf(NEWLINE) + 1];
    // A power cut can leave zeros where the file had grown and the data had not yet come. Anything else is not ours to cut.
    const at = guesses.find(
      (guess) => guess >= 0 && tail.subarray(guess).every((byte, place) => byte === lines[place] || byte === 0),
    );
    if (at === undefined || start + tail.length < found.size) return 0;
    const sameBytes = lines.findIndex((byte, place) => byte !== tail[at + place]);
    const wholeBytes = lines.subarray(0, sameBytes).lastIndexOf(NEWLINE) + 1;
    if (at + wholeBytes < tail.length) ftruncateSync(file, start + at + wholeBytes);
    return wholeBytes;
  });
}

function read(file: number, start: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(file, bytes, 0, length, start));
}

function withFile<Outcome>(path: string, flags: string, use: (file: number) => Outcome): Outcome {
  const file = openSync(path, flags);
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}
