import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { writeWhole } from '../../store/whole-file.js';
import { type Queries, queriesOf } from './keeper.js';

/** It comes last, so that the lines of the text keep their numbers. */
const LABEL = '\n-- pushed: ';

const label = z.object({ by: z.string(), digest: z.string(), over: z.string() });
const trial = z.object({ digest: z.string(), count: z.int() });

export interface Pushed extends Queries {
  readonly by: string;
  /** The digest that the gateway's own file had when these were accepted. */
  readonly over: string;
}

/** The pushed queries in the data folder. They are a file and not a row, since the store is opened with the queries in hand. */
export class PushedShelf {
  readonly path: string;
  readonly #trialPath: string;

  constructor(folder: string) {
    [this.path, this.#trialPath] = [join(folder, 'pushed.sql'), join(folder, 'pushed.trial')];
  }

  /** Undefined if there are none, or they are not as they were written. */
  read(): Pushed | undefined {
    const content = readOrEmpty(this.path);
    const end = content.lastIndexOf(LABEL);
    const said = parse(label, content.slice(end + LABEL.length));
    const queries = queriesOf(content.slice(0, end));
    return said?.digest === queries.digest ? { ...said, ...queries } : undefined;
  }

  async write({ text, by, digest, over }: Pushed): Promise<void> {
    await writeWhole(this.path, Buffer.from(`${text}${LABEL}${JSON.stringify({ by, digest, over })}\n`));
  }

  /** How many times the process has ended while starting with these queries. */
  trialsOf(digest: string): number {
    const said = parse(trial, readOrEmpty(this.#trialPath));
    return said?.digest === digest ? said.count : 0;
  }

  async beginTrial(digest: string): Promise<void> {
    await writeWhole(this.#trialPath, Buffer.from(JSON.stringify({ digest, count: this.trialsOf(digest) + 1 })));
  }

  async endTrial(): Promise<void> {
    await rm(this.#trialPath, { force: true });
  }
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

function parse<Item>(schema: z.ZodType<Item>, json: string): Item | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
