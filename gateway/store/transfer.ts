/** Moves rows between databases of one format, when the disk fails and when it comes back. */
import type { Cell, Database } from './database.js';
import { definitionsIn } from './schema.js';

const RUN_ROWS = 16;
/** How many unreadable rows in a row are stepped over before the rest of a table is given up. */
const MISSES_MAX = 4096;

type Row = Record<string, Cell> & { readonly id: number };

/** For each table, the key from which its rows were taken. */
export type Loan = ReadonlyMap<string, number>;

function tablesOf(database: Database): string[] {
  return database
    .all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    .map(({ name }) => name);
}

function insert(database: Database, table: string, row: Row): void {
  const columns = Object.keys(row);
  database.run(`REPLACE INTO ${table} (${columns}) VALUES (${columns.map(() => '?')})`, ...Object.values(row));
}

function bytesOf(row: Row): number {
  return Object.values(row).reduce<number>(
    (bytes, cell) => bytes + (typeof cell === 'number' ? 8 : (cell?.length ?? 0)),
    0,
  );
}

/** Copies the newest rows of each table, up to so many bytes of each. */
export function borrow(from: Database, into: Database, bytesMax: number): Loan {
  const loan = new Map<string, number>();
  for (const table of tablesOf(into)) {
    let [firstId, bytes] = [Number.MAX_SAFE_INTEGER, 0];
    while (bytes < bytesMax) {
      const rows = from.all<Row>(`SELECT * FROM ${table} WHERE id < ? ORDER BY id DESC LIMIT ${RUN_ROWS}`, firstId);
      for (const row of rows) insert(into, table, row);
      bytes += rows.reduce((total, row) => total + bytesOf(row), 0);
      firstId = rows.at(-1)?.id ?? 0;
      if (firstId === 0) break;
    }
    loan.set(table, firstId);
  }
  return loan;
}

/** Puts back what has become of borrowed rows, and adds the new ones, all at once or not at all. */
export function giveBack(from: Database, into: Database, loan: Loan): void {
  into.execute('BEGIN IMMEDIATE');
  for (const table of tablesOf(from)) {
    const firstId = loan.get(table) ?? 1 + (into.get<Row>(`SELECT MAX(id) AS id FROM ${table}`)?.id ?? 0);
    into.run(`DELETE FROM ${table} WHERE id >= ?`, firstId);
    // A table that was emptied has begun its keys again, and those may be taken by rows that stayed behind.
    const rows = from.all<Row>(`SELECT * FROM ${table} ORDER BY id`);
    const shift = Math.max(0, firstId - (rows[0]?.id ?? firstId));
    for (const row of rows) insert(into, table, { ...row, id: row.id + shift });
  }
  into.execute('COMMIT');
}

function tablesAlike(damaged: Database, sound: Database): string[] {
  try {
    const [found, wanted] = [damaged, sound].map(definitionsIn);
    return tablesOf(sound).filter((table) => found.get(table) === wanted.get(table));
  } catch {
    return [];
  } finally {
    sound.execute('PRAGMA writable_schema = RESET');
  }
}

/** Copies every row that can still be read. Returns the tables of which some could not. */
export function salvage(from: Database, into: Database): string[] {
  const readable = tablesAlike(from, into);
  into.execute('BEGIN');
  const hurt = tablesOf(into).filter((table) => {
    if (!readable.includes(table)) return true;
    let isHurt = false;
    for (let afterId = 0, misses = 0; misses < MISSES_MAX; ) {
      let row: Row | undefined;
      try {
        row = from.get<Row>(`SELECT * FROM ${table} WHERE id > ? ORDER BY id LIMIT 1`, afterId + misses);
        if (row === undefined) break;
        if (!(row.id > afterId)) throw new Error('the keys are out of order');
        insert(into, table, row);
        [afterId, misses] = [row.id, 0];
      } catch {
        [isHurt, misses] = [true, misses + 1];
      }
    }
    return isHurt;
  });
  into.execute('COMMIT');
  return hurt;
}
