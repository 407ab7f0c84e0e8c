/** The pieces into which a file is cut, and the plainest way to cut text. */
import type { Rejection } from '../../runtime/input/batch.js';
import { FRAME_LENGTH_MAX } from '../formats/limits.js';
import { LineSplitter } from '../lines.js';

/** What a power cut leaves on a memory card, an old editor's end mark, and the byte order marks of joined files. */
const PADDING = /^[\0\uFEFF]+|(?<![\0\cZ])[\0\cZ]+$/g;

export interface Piece {
  readonly text: string;
  /** The line on which it starts. */
  readonly number: number;
  /** It cannot be decoded, and `text` is only its start. */
  readonly rejection?: Rejection;
  /** The file ends within it, so it may or may not be whole. */
  readonly isUnended?: boolean;
}

export interface BytePiece {
  readonly frame: Uint8Array;
  /** The offset at which it starts. */
  readonly number: number;
  readonly rejection?: Rejection;
}

export type OnPiece = (piece: Piece) => void;

/** Takes text that is split anywhere. Memory: at most `FRAME_LENGTH_MAX` held. */
export interface Cutter {
  write(text: string): void;
  end(): void;
}

/** Blank lines come too. */
export function lineCutter(onPiece: OnPiece): Cutter {
  const splitter = new LineSplitter(FRAME_LENGTH_MAX, {
    onLine: (line, number) => onPiece({ text: line.replace(PADDING, ''), number }),
    onTooLong: (rejection, text, number) => onPiece({ text, number, rejection }),
  });
  return {
    write: (text) => splitter.write(text),
    end() {
      const { text, number } = splitter.takeRest();
      onPiece({ text: text.replace(PADDING, ''), number, isUnended: true });
    },
  };
}
