import { readdirSync, rmSync, statSync } from 'node:fs';
import { mkdir, open, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { readBlock } from '../../runtime/history/block.js';
import { Pools } from '../../runtime/pools.js';
import { Budget } from '../../runtime/state/memory.js';
import { formatTime } from '../../runtime/time.js';
import type { ArchiveMark, Ledger } from './ledger.js';
import { fieldNames, recordsOf } from './records.js';

/** The stream's folder, the day of the first reading, and its time of day. */
const FILE_NAME = /^[^/\\]+[/\\]((\d{4}-\d\d-\d\d)T[\d.-]+Z)\.ndjson\.gz$/;
/** Files go whole to make room, so each is a small part of the quota. */
const FILE_SHARE_MAX = 1 / 16;
const LINES_A_TURN = 1000;

/**
 * Readings that are past RETAIN, as gzipped NDJSON: a folder for each stream, and a file for each day. Each block is a gzip
 * member of its own, so a file can be added to and read at any time.
 */
export class Archive {
  bytes = 0;
  /** By path within the folder. */
  #sizes = new Map<string, number>();

  constructor(readonly folder: string) {
    this.recount();
  }

  get fileCount(): number {
    return this.#sizes.size;
  }

  /** People take files away. */
  recount(): void {
    [this.#sizes, this.bytes] = [new Map(), 0];
    try {
      for (const file of readdirSync(this.folder, { recursive: true, encoding: 'utf8' }))
        if (FILE_NAME.test(file)) this.#note(file, statSync(join(this.folder, file)).size);
    } catch {
      // There is no folder until something has been archived.
    }
  }

  /**
   * Adds a block after the ledger's mark, and returns the next mark once that is on the disk. Whatever a crash left after the
   * mark is written over, so a block that comes again is there once.
   */
  async add(packed: Uint8Array, firstMs: number, ledger: Ledger, quotaBytes: number): Promise<ArchiveMark> {
    const zipped = await promisify(gzip)(await linesOf(packed, ledger.timeBy));
    const fresh = join(folderOf(ledger.name), `${stampOf(firstMs)}.ndjson.gz`);
    const { file, bytes } = (await this.#goesOn(ledger.archive, fresh, quotaBytes)) ?? { file: fresh, bytes: 0 };
    const path = join(this.folder, file);
    await mkdir(dirname(path), { recursive: true });
    const handle = await open(path, 'a');
    try {
      await handle.truncate(bytes);
      await handle.appendFile(zipped);
      await handle.sync();
    } catch (error) {
      await handle.truncate(bytes);
      throw error;
    } finally {
      await handle.close();
    }
    this.#note(file, bytes + zipped.length);
    return { file, bytes: bytes + zipped.length };
  }

  /** Returns its path. */
  removeOldest(): string {
    const stamp = (file: string): string => FILE_NAME.exec(file)?.[1] ?? '';
    const oldest = [...this.#sizes.keys()].reduce((first, file) => (stamp(file) < stamp(first) ? file : first));
    const path = join(this.folder, oldest);
    this.#note(oldest, 0);
    this.#sizes.delete(oldest);
    rmSync(path, { force: true });
    return path;
  }

  /** The mark, if its file is still there and can take a block that would otherwise start the `fresh` one. */
  async #goesOn(mark: ArchiveMark | undefined, fresh: string, quotaBytes: number): Promise<ArchiveMark | undefined> {
    if (mark === undefined) return undefined;
    const size = (await stat(join(this.folder, mark.file)).catch(() => undefined))?.size ?? -1;
    const isSameDay = FILE_NAME.exec(mark.file)?.[2] === FILE_NAME.exec(fresh)?.[2];
    const hasRoom = mark.file === fresh || (isSameDay && mark.bytes < FILE_SHARE_MAX * quotaBytes);
    return size >= mark.bytes && hasRoom ? mark : undefined;
  }

  #note(file: string, bytes: number): void {
    this.bytes += bytes - (this.#sizes.get(file) ?? 0);
    this.#sizes.set(file, bytes);
  }
}

/** A quoted name can hold anything, a path too. */
function folderOf(stream: string): string {
  return stream.replace(/[^\p{L}\p{M}\p{N}_-]/gu, (sign) => `%${sign.codePointAt(0)?.toString(16)}`);
}

/** Of one length, so that names sort by time, and with no colon, which Windows forbids. */
function stampOf(timeMs: number): string {
  return formatTime(timeMs)
    .replace(/(:\d\d)Z$/, '$1.000Z')
    .replaceAll(':', '-');
}

async function linesOf(packed: Uint8Array, timeBy: string | undefined): Promise<string> {
  const pools = new Pools(new Budget());
  const readings = readBlock(packed, pools);
  const keys = fieldNames(readings.columns, timeBy).map((name) => `${JSON.stringify(name)}:`);
  const lines: string[] = [];
  for (const values of recordsOf(readings, timeBy, pools)) {
    lines.push(`{${values.map((value, index) => keys[index] + JSON.stringify(value))}}\n`);
    if (lines.length % LINES_A_TURN === 0) await setImmediate();
  }
  return lines.join('');
}
