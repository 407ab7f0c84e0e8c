import { codeOf } from '../../drivers/system-errors.js';
import { messageOf, refuse } from '../../runtime/errors.js';
import { Damage, Database, IN_MEMORY } from './database.js';

/**
 * Each step makes the next format from the one before, so a new store takes them all and an old one takes the rest.
 * A step that has been released is never edited. Every table has an integer key that grows, since `transfer` goes by it.
 */
const STEPS: readonly string[] = [
  `CREATE TABLE kept (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, json BLOB NOT NULL);
   CREATE TABLE journal (id INTEGER PRIMARY KEY, sections BLOB NOT NULL);
   CREATE TABLE outbox (id INTEGER PRIMARY KEY, output INTEGER NOT NULL, lane INTEGER NOT NULL, count INTEGER NOT NULL,
     tier INTEGER NOT NULL, stored_ms INTEGER NOT NULL, done BLOB, body BLOB NOT NULL);
   CREATE INDEX outbox_lanes ON outbox (output, lane);
   CREATE TABLE items (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, item BLOB NOT NULL, UNIQUE (kind, name));
   CREATE TABLE alert_history (id INTEGER PRIMARY KEY, signed INTEGER NOT NULL, entry BLOB NOT NULL);
   CREATE TABLE history (id INTEGER PRIMARY KEY, stream TEXT NOT NULL, serial INTEGER NOT NULL, count INTEGER NOT NULL,
     since_ms INTEGER NOT NULL, first_ms INTEGER NOT NULL, last_ms INTEGER NOT NULL, is_excerpt INTEGER NOT NULL,
     bytes INTEGER NOT NULL, block BLOB NOT NULL);
   CREATE INDEX history_blocks ON history (stream, first_ms, serial, count, since_ms, last_ms, is_excerpt, bytes);
   CREATE TABLE uplink (id INTEGER PRIMARY KEY, lane INTEGER NOT NULL, slot TEXT, stored_ms INTEGER NOT NULL, body BLOB NOT NULL);
   CREATE INDEX uplink_slots ON uplink (lane, slot);
   CREATE TABLE partials (id INTEGER PRIMARY KEY, plan TEXT NOT NULL, end_ms INTEGER NOT NULL, name TEXT NOT NULL,
     head BLOB NOT NULL, body BLOB);
   CREATE UNIQUE INDEX partials_windows ON partials (plan, end_ms, name);`,
];

export const STORE_FORMAT: number = STEPS.length;

/** A commit writes whole pages, and most commits are small. With the default size they would write several times as much. */
const PAGE_BYTES = 512;

/** A higher number is damage, and not the work of a later version. */
const FORMAT_MAX = 99;
/** Checking every page of a larger database would hold up the start, so its damage is found as it is read. */
const CHECKED_BYTES_MAX = 4 * 1024 * 1024;

/** Throws if a database, which may be empty, is damaged or of a later format. */
export function inspect(database: Database, path: string): void {
  const format = database.pragma('user_version');
  if (format < 0 || format > FORMAT_MAX) throw new Damage(`there is no format ${format}`);
  if (format > STORE_FORMAT) {
    const message = `${path} has store format ${format}, and this version of Weir reads up to ${STORE_FORMAT}`;
    refuse('newer-store', undefined, message, 'upgrade Weir, or give data another folder');
  }
  const model = new Database(IN_MEMORY);
  model.execute(STEPS.slice(0, format).join('\n'));
  const [wanted, found] = [model, database].map((each) => JSON.stringify([...definitionsIn(each)]));
  model.close();
  if (found !== wanted) throw new Damage(`its tables are not those of format ${format}`);
  database.execute('PRAGMA writable_schema = RESET');
  if (database.pragma('page_count') * database.pragma('page_size') > CHECKED_BYTES_MAX) return;
  const verdict = database.get<{ line: string }>('SELECT integrity_check AS line FROM pragma_integrity_check(1)')?.line;
  if (verdict !== 'ok') throw new Damage(verdict?.split('\n').at(-1));
}

/**
 * What makes each table and index, by name. From here on SQLite passes over those that it cannot parse. It would otherwise
 * quote them in an error, and the library ends the process if that is not UTF-8.
 */
export function definitionsIn(database: Database): Map<string, string> {
  try {
    database.execute('PRAGMA writable_schema = ON');
    const sql = 'SELECT name, type, tbl_name, sql FROM sqlite_schema ORDER BY name';
    return new Map(database.all<{ name: string }>(sql).map((row) => [row.name, JSON.stringify(row)]));
  } catch (error) {
    throw codeOf(error) === 'SQLITE_ERROR' ? new Damage(messageOf(error)) : error;
  }
}

/** Brings a database, which may be empty, up to the present format. */
export function prepareSchema(database: Database): void {
  const format = database.pragma('user_version');
  if (format === 0) database.execute(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA auto_vacuum = NONE`);
  database.execute('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 2097152');
  database.execute('PRAGMA cache_size = -1024; PRAGMA busy_timeout = 250; PRAGMA wal_autocheckpoint = 3000');
  if (format === STORE_FORMAT) return;
  database.execute(`BEGIN; ${STEPS.slice(format).join('\n')} PRAGMA user_version = ${STORE_FORMAT}; COMMIT`);
  // Damage to the log can then cost rows, but not the tables.
  database.execute('PRAGMA wal_checkpoint(TRUNCATE)');
}
