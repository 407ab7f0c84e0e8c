/** A result as a line of a bundle: its JSON, and after a tab that of its pane if it has one. JSON never has a bare tab. */
import type { Pane } from '../../runtime/partials/pane.js';
import type { Result } from '../../runtime/results.js';

const BYTES_TAG = '$bytes';

function spellBytes(_: string, value: unknown): unknown {
  return value instanceof Uint8Array ? { [BYTES_TAG]: Buffer.from(value).toString('base64') } : value;
}

function readBytes(_: string, value: { [BYTES_TAG]?: string } | null): unknown {
  const spelt = value?.[BYTES_TAG];
  return spelt === undefined ? value : Buffer.from(spelt, 'base64');
}

export function lineOf(result: Result, pane?: Pane): string {
  if (pane === undefined) return JSON.stringify(result);
  // A replacer makes it several times slower, and only a synopsis has bytes.
  const isPlain = pane.states.every((state) => state === null || Array.isArray(state));
  return `${JSON.stringify(result)}\t${JSON.stringify(pane, isPlain ? undefined : spellBytes)}`;
}

export function resultOf(line: string): Result {
  const tab = line.indexOf('\t');
  return JSON.parse(tab < 0 ? line : line.slice(0, tab));
}

/** The line must have one. */
export function paneOf(line: string): Pane {
  const json = line.slice(line.indexOf('\t') + 1);
  return JSON.parse(json, json.includes(BYTES_TAG) ? readBytes : undefined);
}
