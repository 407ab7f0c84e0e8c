/** How many of a file's first lines `guessFormat` looks at. */
export const GUESS_LINES_MAX = 5;

/** NDJSON or CSV, by a file's name or first lines. One line is not enough: the first of a rotated log may be cut. */
export function guessFormat(name: string, firstLines: readonly string[]): 'json' | 'csv' {
  const isJson =
    /\.(nd)?jsonl?(\.gz)?$/i.test(name) ||
    firstLines.slice(0, GUESS_LINES_MAX).some((line) => /^\s*(\[\s*)?\{\s*["}]/.test(line));
  return isJson ? 'json' : 'csv';
}
