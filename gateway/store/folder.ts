import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../runtime/errors.js';
import type { Log } from '../log.js';
import { Damage, Database, faultOf } from './database.js';
import { HighWater } from './high-water.js';
import { inspect, prepareSchema } from './schema.js';
import { salvage } from './transfer.js';

export const DATABASE_FILE = 'weir.db';
const COMPANIONS = ['', '-wal', '-shm'];

export class StoreInUse extends Error {}

/** The `data` folder: who has it, and the database in it. */
export class Folder {
  readonly highWater: HighWater;
  #lock: Database | undefined;
  readonly #log: Log;

  constructor(
    readonly path: string,
    log: Log,
  ) {
    this.highWater = new HighWater(join(path, 'committed'));
    this.#log = log;
  }

  get databasePath(): string {
    return join(this.path, DATABASE_FILE);
  }

  /** Throws `StoreInUse` if another gateway has it, and otherwise whatever keeps it from being written. */
  open(): Database {
    mkdirSync(this.path, { recursive: true });
    this.#lock ??= this.#takeLock();
    // SQLite would take it for a new one, and delete its log.
    if (statSync(this.databasePath, { throwIfNoEntry: false })?.size === 0 && this.highWater.exists)
      return this.replace(new Damage('it is empty'));
    const database = new Database(this.databasePath);
    try {
      inspect(database, this.databasePath);
      prepareSchema(database);
      return database;
    } catch (error) {
      database.close();
      if (faultOf(error) === 'damaged') return this.replace(error);
      throw error;
    }
  }

  /** What can be read of it though it cannot be written. */
  openToRead(): Database {
    const database = new Database(this.databasePath, { isReadOnly: true });
    try {
      inspect(database, this.databasePath);
      return database;
    } catch (error) {
      database.close();
      throw error;
    }
  }

  /** Copies SQLite's log, which the next commit will write over from where it is damaged. Returns the path of the copy. */
  setLogAside(): string | undefined {
    const [log, aside] = ['-wal', '-wal.damaged'].map((suffix) => this.databasePath + suffix);
    try {
      if (statSync(log).size === 0) return undefined;
      copyFileSync(log, aside);
      return aside;
    } catch {
      return undefined;
    }
  }

  /** Sets a damaged database aside, in place of the last such, and starts another with whatever it will still give. */
  replace(cause: unknown): Database {
    const aside = `${this.databasePath}.damaged`;
    for (const suffix of COMPANIONS) {
      rmSync(aside + suffix, { force: true });
      if (existsSync(this.databasePath + suffix)) renameSync(this.databasePath + suffix, aside + suffix);
    }
    const [damaged, fresh] = [new Database(aside), new Database(this.databasePath)];
    try {
      prepareSchema(fresh);
      const hurt = salvage(damaged, fresh);
      const loss = hurt.length === 0 ? 'every row was saved' : `rows were lost from: ${hurt.join(', ')}`;
      this.#log('error', `the store was damaged (${messageOf(cause)}) and is set aside as ${aside}; ${loss}`);
      return fresh;
    } finally {
      damaged.close();
    }
  }

  close(): void {
    this.#lock?.close();
    this.#lock = undefined;
  }

  /** The system's lock on a file, which unlike a file with a process id in it cannot outlive its holder. */
  #takeLock(): Database {
    const path = join(this.path, 'lock');
    const lock = new Database(path);
    try {
      lock.execute('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
      return lock;
    } catch (error) {
      lock.close();
      if (faultOf(error) === 'busy')
        throw new StoreInUse(
          `another gateway is using the store in ${this.path}; stop it, or give data another folder`,
        );
      if (faultOf(error) !== 'damaged') throw error;
      rmSync(path);
      return this.#takeLock();
    }
  }
}
