import { refuse } from '../../runtime/errors.js';
import type { Database } from './database.js';

/**
 * Each step makes the next format from the one before, so a new store takes them all and an old one takes the rest.
 * A step that has been released is never edited. Every table has an integer key that grows, since `transfer` goes by it.
 */
const STEPS: readonly string[] = [
  `CREATE TABLE kept (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, json TEXT NOT NULL);
   CREATE TABLE journal (id INTEGER PRIMARY KEY, sections BLOB NOT NULL);
   CREATE TABLE outbox (id INTEGER PRIMARY KEY, output INTEGER NOT NULL, lane INTEGER NOT NULL, count INTEGER NOT NULL,
     tier INTEGER NOT NULL, stored_ms INTEGER NOT NULL, done BLOB, body BLOB NOT NULL);
   CREATE INDEX outbox_lanes ON outbox (output, lane);
   CREATE TABLE alerts (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, item BLOB NOT NULL, UNIQUE (kind, name));
   CREATE TABLE alert_history (id INTEGER PRIMARY KEY, signed INTEGER NOT NULL, entry BLOB NOT NULL);
   CREATE TABLE history (id INTEGER PRIMARY KEY, stream TEXT NOT NULL, serial INTEGER NOT NULL, count INTEGER NOT NULL,
     since_ms INTEGER NOT NULL, first_ms INTEGER NOT NULL, last_ms INTEGER NOT NULL, is_excerpt INTEGER NOT NULL,
     bytes INTEGER NOT NULL, block BLOB NOT NULL);
   CREATE INDEX history_blocks ON history (stream, first_ms, serial, count, since_ms, last_ms, is_excerpt, bytes);`,
];

export const STORE_FORMAT: number = STEPS.length;

/** A commit writes whole pages, and most commits are small. With the default size they would write several times as much. */
const PAGE_BYTES = 512;

/** Brings a database, which may be empty, up to the present format. Returns the format that it had. */
export function prepareSchema(database: Database, path: string): number {
  const format = database.pragma('user_version');
  if (format > STORE_FORMAT) {
    const message = `${path} has store format ${format}, and this version of Weir reads up to ${STORE_FORMAT}`;
    refuse('newer-store', undefined, message, 'upgrade Weir, or give data another folder');
  }
  if (format === 0) database.execute(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA auto_vacuum = NONE`);
  database.execute('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 2097152');
  database.execute('PRAGMA cache_size = -1024; PRAGMA busy_timeout = 250; PRAGMA wal_autocheckpoint = 3000');
  if (format < STORE_FORMAT)
    database.execute(`BEGIN; ${STEPS.slice(format).join('\n')} PRAGMA user_version = ${STORE_FORMAT}; COMMIT`);
  return format;
}
