/** Snapshots are files beside the database, so that they can be compressed and written while the gateway goes on. */
import { readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync, gzip } from 'node:zlib';
import { writeWhole } from './whole-file.js';

const NAME = /^snapshot-(\d+)\.gz$/;
const CHUNK_BYTES = 1024 * 1024;

/** Each is named for the last journal entry that it takes in. */
export class Snapshots {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  get bytes(): number {
    return this.list().reduce(
      (total, id) => total + (statSync(this.pathOf(id), { throwIfNoEntry: false })?.size ?? 0),
      0,
    );
  }

  /** Newest first. */
  list(): number[] {
    try {
      return readdirSync(this.#folder)
        .flatMap((name) => (NAME.test(name) ? Number(NAME.exec(name)?.[1]) : []))
        .sort((first, second) => second - first);
    } catch {
      return [];
    }
  }

  pathOf(entryId: number): string {
    return join(this.#folder, `snapshot-${entryId}.gz`);
  }

  /** Throws if it is damaged. */
  read(entryId: number): Uint8Array {
    return gunzipSync(readFileSync(this.pathOf(entryId)), { chunkSize: CHUNK_BYTES });
  }

  setAside(entryId: number): void {
    try {
      renameSync(this.pathOf(entryId), join(this.#folder, 'snapshot.damaged'));
    } catch {
      // On a read-only disk it stays, and is passed over again at the next start.
    }
  }

  /** A power cut leaves all of it or none. Of the earlier ones, only `keptId` stays. */
  async write(entryId: number, bytes: Uint8Array, keptId: number): Promise<void> {
    const draft = join(this.#folder, 'snapshot.draft');
    const packed = await promisify(gzip)(bytes, { level: 1, chunkSize: CHUNK_BYTES });
    await writeWhole(this.pathOf(entryId), packed, draft);
    for (const other of this.list()) if (other !== entryId && other !== keptId) await rm(this.pathOf(other));
  }
}
