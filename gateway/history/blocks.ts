/** The table of blocks. Each is compressed, and sealed against damage. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { BlockPlace } from '../../runtime/history/keeper.js';
import type { Tables } from '../store/database.js';
import { seal, unseal } from '../store/seal.js';

/** What SQLite spends on a row and its entry in the index, with the unused end of a page. */
const ROW_BYTES = 256;

export interface StoredBlock extends BlockPlace {
  readonly count: number;
  /** No earlier block has a reading from this time on. */
  readonly sinceMs: number;
  readonly firstMs: number;
  readonly lastMs: number;
  /** 1 if it has only the readings around an alert, of a block that has gone. */
  readonly isExcerpt: number;
  readonly bytes: number;
}

export function insertBlock(
  tables: Tables,
  stream: string,
  about: Omit<StoredBlock, 'id' | 'bytes'>,
  packed: Uint8Array,
): StoredBlock {
  const { serial, count, sinceMs, firstMs, lastMs, isExcerpt } = about;
  const sealed = seal(deflateRawSync(packed, { level: 3 }));
  const bytes = sealed.length + ROW_BYTES;
  const { lastInsertRowid } = tables.run(
    'INSERT INTO history (stream, serial, count, since_ms, first_ms, last_ms, is_excerpt, bytes, block) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
    ...[stream, serial, count, sinceMs, firstMs, lastMs, isExcerpt, bytes, sealed],
  );
  return { ...about, id: lastInsertRowid, bytes };
}

/** Ids may be given out again, or change when the tables move, so a block is known by its serial too. */
export function deleteBlock(tables: Tables, { id, serial }: BlockPlace): void {
  tables.run('DELETE FROM history WHERE id = ? AND serial = ?', id, serial);
}

export function sealedBlock(tables: Tables, { id, serial }: BlockPlace): Uint8Array | undefined {
  return tables.get<{ block: Buffer }>('SELECT block FROM history WHERE id = ? AND serial = ?', id, serial)?.block;
}

/** Undefined if it is damaged or gone. */
export function openBlock(sealed: Uint8Array | undefined): Uint8Array | undefined {
  if (!(sealed instanceof Uint8Array)) return undefined;
  const sound = unseal(Buffer.from(sealed.buffer, sealed.byteOffset, sealed.length));
  return sound && inflateRawSync(sound);
}

export function streamsWithBlocks(tables: Tables): string[] {
  return tables.all<{ stream: string }>('SELECT DISTINCT stream FROM history').map(({ stream }) => stream);
}

/** Oldest first. Only the index is read. */
export function listBlocks(tables: Tables, stream: string): StoredBlock[] {
  return tables.all(
    `SELECT id, serial, count, since_ms AS sinceMs, first_ms AS firstMs, last_ms AS lastMs, is_excerpt AS isExcerpt, bytes
     FROM history WHERE stream = ? ORDER BY first_ms, serial`,
    stream,
  );
}
