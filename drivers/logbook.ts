import { textOfFrame } from './text.js';

/** `now` is for what a person or a sender is waiting on, `soon` for results, and `later` for the next routine commit. */
export type Urgency = 'now' | 'soon' | 'later';

/** Something whose state is to outlive a crash, in step with the readings. */
export interface Diarist {
  /** What has changed since the last call, if anything. It is asked at each commit. */
  entry(): Uint8Array | undefined;
  /** Its whole state. It is asked just after a commit, now and then, so that earlier entries can go. */
  summary(): Uint8Array;
}

export interface Recalled {
  readonly summary: Uint8Array | undefined;
  /** Those since the summary, oldest first. Each must make sense alone, since damage may have taken another. */
  readonly entries: readonly Uint8Array[];
}

/** One part's place in the gateway's store. */
export interface Logbook {
  /** Returns what was left here before this start. */
  open(diarist: Diarist): Recalled;
  /** Asks for a commit. `then` is called once that holds all that has happened up to now. */
  commit(urgency: Urgency, then?: () => void): void;
}

/** Opens a logbook whose entries and summary are JSON of one shape. Returns what was left in it, oldest first. */
export function openJson<Entry>(logbook: Logbook, diarist: { entry(): Entry | undefined; summary(): Entry }): Entry[] {
  const encode = (entry: Entry): Uint8Array => Buffer.from(JSON.stringify(entry));
  const { summary, entries } = logbook.open({
    entry() {
      const entry = diarist.entry();
      return entry === undefined ? undefined : encode(entry);
    },
    summary: () => encode(diarist.summary()),
  });
  return (summary === undefined ? entries : [summary, ...entries]).map((bytes) => JSON.parse(textOfFrame(bytes)));
}
