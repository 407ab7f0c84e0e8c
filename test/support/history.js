import { onTestFinished } from 'vitest';
import { History } from '../../gateway/history/history.ts';
import { Journal } from '../../gateway/store/journal.ts';
import { Store } from '../../gateway/store/store.ts';
import { Batch, Engine } from '../../runtime/index.ts';
import { VirtualClock } from './virtual-clock.js';

export const COLUMNS = 'sensor INT, temp REAL, site TEXT, time TIMESTAMP';

export function retained(duration, columns = COLUMNS) {
  return `CREATE STREAM R (${columns}) TIME BY time LATENESS 0 SECONDS RETAIN ${duration};
    CREATE TABLE Sites (sensor INT PRIMARY KEY, region TEXT);
    INSERT INTO Sites VALUES (0, 'north'), (1, 'north'), (2, 'south');`;
}

/** What a sensor reads at a second. */
export function readingOf(second, sensor) {
  return {
    sensor,
    temp: ((second * 7 + sensor * 13) % 41) / 2,
    site: `site ${(second + sensor) % 4}`,
    time: second * 1000,
  };
}

/** An engine that keeps its history in a store, which is in memory unless it is given a folder. Times are in seconds. */
export function withHistory(sql, { folder, quotaBytes = 2 ** 30, setup, ...options } = {}) {
  const rig = { clock: new VirtualClock(0), logs: [], results: [] };
  const host = { clock: rig.clock, log: (_, message) => rig.logs.push(message), wake() {} };
  const store = new Store({ folder, quotaBytes, commitMs: 1000 }, host);
  const journal = new Journal(store, host.clock, host.log);
  const history = new History(
    { archived: [], marginMs: 10_000, longerMs: 1_000_000, ...setup },
    { ...host, store, journal, currentProgram: () => engine.program },
  );
  const { summary } = journal.logbook('engine').open({ entry() {}, summary: () => engine.snapshot() });
  const onResult = (result) => rig.results.push(result) && history.hear(result);
  const engine = new Engine(sql, { history, snapshot: summary, onResult, ...options });
  journal.begin();
  let isOpen = true;
  const crash = () => {
    if (isOpen) store.close();
    isOpen = false;
  };
  onTestFinished(crash);
  return Object.assign(rig, {
    store,
    journal,
    history,
    engine,
    crash,
    rows: (question) => engine.ask(question).results.map(({ row }) => Object.values(row)),
    feed(from, to, sensors) {
      feed(engine, from, to, sensors, () => history.work());
      return rig;
    },
    /** Lets upkeep finish, archiving included. */
    async settle() {
      for (let before; before !== history.status().bytes; await history.close()) {
        before = history.status().bytes;
        history.work();
      }
    },
    async stop() {
      await history.close();
      await journal.close();
      crash();
    },
  });
}

/** Gives R a reading from each sensor at each second from `from` until just before `to`, and completes those seconds. */
export function feed(engine, from, to, sensors = 3, afterSecond = () => {}) {
  const batch = new Batch(engine.schema('R'), sensors);
  for (let second = from; second < to; second++) {
    batch.clear();
    for (let sensor = 0; sensor < sensors; sensor++) {
      const reading = readingOf(second, sensor);
      batch.append(batch.stream.columns.map(({ name }) => reading[name]));
    }
    engine.push(batch);
    afterSecond();
  }
  engine.advance(to * 1000 - 1);
  afterSecond();
}
