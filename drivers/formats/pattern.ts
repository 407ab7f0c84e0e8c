/**
 * A user's regular expression, for RE2's engine. That takes time linear in the length of a line, where JavaScript's own
 * can take hours over forty characters.
 */
import { createRequire } from 'node:module';
import type { RE2JS } from 're2js';
import { messageOf } from '../../runtime/errors.js';

/** A match costs at most this much for each character. */
const STEPS_MAX = 1000;

/** Or the hint for its author. The library is loaded here and now, so that `weir check` finds a bad pattern. */
export function compilePattern(source: string): RE2JS | string {
  const { RE2JS: Engine } = createRequire(import.meta.url)('re2js') as typeof import('re2js');
  let pattern: RE2JS;
  try {
    pattern = Engine.compile(source, Engine.LOOKBEHINDS);
  } catch (error) {
    const isUnsupported = /\(\?[=!]|\\[1-9k]/.test(source);
    return isUnsupported ? 'write it without lookaheads and backreferences' : messageOf(error);
  }
  if (pattern.programSize() > STEPS_MAX) return 'it is too large; write + in place of long counted repeats';
  if (Object.keys(pattern.namedGroups()).length === 0) return 'name a group for each column, as in (?<temp>\\S+)';
  return pattern;
}
