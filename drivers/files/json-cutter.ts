import { FRAME_LENGTH_MAX } from '../formats/limits.js';
import type { Cutter, OnPiece } from './cutter.js';

const TOO_LONG = { reason: 'too-long', detail: `a JSON value may have ${FRAME_LENGTH_MAX} characters at most` };
const BETWEEN_VALUES = /[\s,\]\0]/;
/** An object whose next line starts with a key, or a list that its first line does not close. */
const SPREAD = /^\s*(?:\{(?:[^\r\n]*[{[,])?[ \t]*[\r\n]\s*"|\[(?=\s*(?:[[{\]]|$))(?![^\r\n]*\][ \t]*[\r\n]))/;

/** Whether a file that starts so is JSON laid out for people to read, or one long list, and not a value to a line. */
export function isSpreadJson(head: string): boolean {
  return SPREAD.test(head);
}

/**
 * Cuts JSON into its values by their brackets, however they are spread over lines. With `opensLists` the items of an
 * outermost list come one by one, so that it may be of any length. Text that is no JSON comes out a line at a time.
 */
export class JsonCutter implements Cutter {
  #held = '';
  #depth = 0;
  #state: 'outside' | 'string' | 'escape' = 'outside';
  #isSkipping = false;
  #previous = '';
  /** In an outermost object, a brace can only follow a colon. */
  #isObject = false;
  #isAfterColon = false;
  #line = 1;
  /** Of the value that is under way, or 0. */
  #startLine = 0;
  readonly #opensLists: boolean;
  readonly #onPiece: OnPiece;

  constructor(opensLists: boolean, onPiece: OnPiece) {
    this.#opensLists = opensLists;
    this.#onPiece = onPiece;
  }

  write(text: string): void {
    let start = 0;
    for (let index = 0; index < text.length; index++) {
      const character = text[index];
      if (character === '\r' || (character === '\n' && this.#previous !== '\r')) this.#line++;
      this.#previous = character;
      if (character === '{' && this.#hasLostItsEnd()) {
        this.#hold(text.slice(start, index));
        this.#emit(false);
      }
      if (this.#startLine === 0) {
        if (BETWEEN_VALUES.test(character) || (character === '[' && this.#opensLists)) continue;
        this.#startLine = this.#line;
        this.#isObject = character === '{';
        start = index;
      }
      if (character > ' ') this.#isAfterColon = character === ':';
      if (!this.#endsWith(character)) continue;
      this.#hold(text.slice(start, index + 1));
      this.#emit(false);
    }
    if (this.#startLine > 0) this.#hold(text.slice(start));
  }

  end(): void {
    if (this.#startLine > 0) this.#emit(true);
  }

  #hasLostItsEnd(): boolean {
    return this.#isObject && this.#depth === 1 && this.#state === 'outside' && !this.#isAfterColon;
  }

  #endsWith(character: string): boolean {
    if (character === '\n' || character === '\r') {
      // No string spans lines, so a lost quote need not turn the rest of the file inside out.
      this.#state = 'outside';
      return this.#depth === 0;
    }
    if (this.#state === 'escape') this.#state = 'string';
    else if (character === '"') this.#state = this.#state === 'string' ? 'outside' : 'string';
    else if (this.#state === 'string') this.#state = character === '\\' ? 'escape' : 'string';
    else if (character === '{' || character === '[') this.#depth++;
    else if (character === '}' || character === ']') return --this.#depth <= 0;
    else return character === ',' && this.#depth === 0;
    return false;
  }

  #hold(text: string): void {
    if (this.#isSkipping) return;
    this.#held += text;
    if (this.#held.length <= FRAME_LENGTH_MAX) return;
    this.#onPiece({ text: this.#held, number: this.#startLine, rejection: TOO_LONG });
    this.#held = '';
    this.#isSkipping = true;
  }

  #emit(isUnended: boolean): void {
    if (!this.#isSkipping) this.#onPiece({ text: this.#held, number: this.#startLine, isUnended });
    this.#held = '';
    this.#isSkipping = false;
    this.#depth = this.#startLine = 0;
  }
}
