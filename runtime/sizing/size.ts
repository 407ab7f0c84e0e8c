import type { KeyLimits } from '../state/key-roster.js';
import type { Flow } from './flow.js';

/** What comes out of a step, and what it holds. */
export interface Size extends Flow {
  /** The most in any one of its containers, besides that of its keys. */
  readonly records: number;
  /** Of what grows outside those, as synopses do. */
  readonly otherBytes?: number;
  /** For a step that keeps state by key, and enforces this. */
  readonly keyLimits?: KeyLimits | undefined;
  /** For a window: the most rows that its declarations allow, and the most that it has its store keep. */
  readonly rowsAllowed?: number;
  readonly storedRows?: number;
  /** For an aggregate of a stepped window: the rows of one boundary. */
  readonly rowsEach?: number;
}

/** Where a step differs from its first input. */
export type Sizing = Partial<Size>;
