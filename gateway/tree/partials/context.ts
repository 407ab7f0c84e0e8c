import type { Troubles } from '../../log.js';
import type { TreeHost } from '../link.js';
import type { Agenda } from './agenda.js';
import type { Courier } from './courier.js';
import type { Courses } from './course.js';
import type { Pool } from './pool.js';

/** What the parts of this folder have in common. */
export interface Context {
  readonly host: TreeHost;
  readonly pool: Pool;
  readonly agenda: Agenda;
  /** The root has none. */
  readonly courier: Courier | undefined;
  readonly troubles: Troubles;
  /** Those of the program as it is now. */
  courses(): Courses;
}

/** Work that can be put down after any step. Each gives its cost, in units of about one group merged. */
export type Work<Outcome = void> = Generator<number, Outcome>;

/** The cost of reading or writing a few small rows. */
export const VISIT_COST = 20;
