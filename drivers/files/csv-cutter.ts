import { FRAME_LENGTH_MAX } from '../formats/limits.js';
import { type Cutter, lineCutter, type OnPiece, type Piece } from './cutter.js';

const LINES_IN_RECORD_MAX = 100;
const QUOTED_CELL = /(?<=^|[,;|\t]) *"[^"]*(?:""[^"]*)*("|$)/g;
const TO_CLOSING_QUOTE = /^[^"]*(?:""[^"]*)*"(?!")/;
const END_OF_CELL = /^ *(?:[,;|\t]|$)/;

function endsInsideQuotes(line: string): boolean {
  return line.includes('"') && !line.startsWith('#') && [...line.matchAll(QUOTED_CELL)].at(-1)?.[1] === '';
}

/**
 * Lines, except that a quoted cell may hold line breaks. Lines are joined only once the cell has ended as a cell should,
 * so that a stray quote or a row that was cut short costs no other row.
 */
export function csvCutter(onPiece: OnPiece): Cutter {
  const held: Piece[] = [];
  let heldLength = 0;

  function take(line: Piece): void {
    if (held.length === 0 && (line.rejection !== undefined || !endsInsideQuotes(line.text))) {
      onPiece(line);
      return;
    }
    heldLength = (held.length === 0 ? 0 : heldLength) + line.text.length;
    if (held.push(line) === 1) return;
    const [closed] = TO_CLOSING_QUOTE.exec(line.text) ?? [];
    const rest = line.text.slice(closed?.length);
    const isStray = line.rejection !== undefined || (closed !== undefined && !END_OF_CELL.test(rest));
    if (isStray || held.length > LINES_IN_RECORD_MAX || heldLength > FRAME_LENGTH_MAX) {
      giveUp();
    } else if (closed !== undefined && !endsInsideQuotes(rest)) {
      const lines = held.splice(0);
      onPiece({ ...line, text: lines.map(({ text }) => text).join('\n'), number: lines[0].number });
    }
  }

  function giveUp(): void {
    const [first, ...rest] = held.splice(0);
    onPiece(first);
    for (const line of rest) take(line);
  }

  const lines = lineCutter(take);
  return {
    write: lines.write,
    end() {
      lines.end();
      while (held.length > 0) giveUp();
    },
  };
}
