import type { Edit } from '../binding/bind-edit.js';
import type { Problem } from '../errors.js';
import type { StreamSchema } from '../input/schema.js';
import type { Alert, StandingQuery, WrittenDefinition } from '../language/syntax.js';
import { foldName } from '../names.js';
import { ALONE, type Placement, type Route } from '../tree/route.js';
import type { Catalog } from './catalog.js';
import type { Query } from './query.js';

/** What comes of a program's part in a tree of gateways. */
interface Placing {
  readonly placement: Placement;
  /** Those of the queries that are sent or gathered, unless they are paused. */
  readonly routes: readonly Route[];
  /** Those of the queries that are only reported. */
  readonly reported: readonly Route[];
  /** The hidden streams by which gathered rows come in. */
  readonly gatherings: readonly StreamSchema[];
  /** The folded names of the alerts that run on other gateways, and not here. */
  readonly delegated: ReadonlySet<string>;
  /** What it was before it was placed. */
  readonly alone: Pick<Program, 'queries' | 'catalog'> | undefined;
}

/** Queries, checked and planned. A program holds no state, so any number of engines can run one. */
export interface Program extends Placing {
  readonly streams: readonly StreamSchema[];
  readonly tables: readonly StreamSchema[];
  /** Each comes after those that it reads. */
  readonly queries: readonly Query[];
  /** The folded names of the queries that are not to run. */
  readonly paused: ReadonlySet<string>;
  /** What its text does to its tables, which an engine applies before it starts. */
  readonly edits: readonly Edit[];
  /** What is legal but probably not meant. */
  readonly warnings: readonly Problem[];
  readonly definitions: readonly WrittenDefinition[];
  readonly catalog: Catalog;
}

export const UNPLACED: Placing = {
  placement: ALONE,
  routes: [],
  reported: [],
  gatherings: [],
  delegated: new Set(),
  alone: undefined,
};

/** The program as a gateway that is in no tree would run it. */
export function unplaced(program: Program): Program {
  return program.alone === undefined ? program : { ...program, ...program.alone, ...UNPLACED };
}

/** The queries that an engine runs. */
export function runningQueries({ queries, paused, delegated }: Program): Query[] {
  return queries.filter(({ name }) => !paused.has(foldName(name)) && !delegated.has(foldName(name)));
}

export function definitionOf({ definitions }: Program, { name }: Query): StandingQuery | Alert {
  return definitions.find((definition) => definition.name.text === name) as StandingQuery | Alert;
}
