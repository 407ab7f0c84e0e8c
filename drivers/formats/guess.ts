const LINES_MAX = 5;
const START_OF_JSON = /^\s*(?:\[\s*)?\{\s*["}]/m;

/** JSON or CSV, by a file's name or its start. One line is not enough: the first of a rotated log may be cut. */
export function guessFormat(name: string, head = ''): 'json' | 'csv' {
  const firstLines = head.split(/[\r\n]\s*/, LINES_MAX).join('\n');
  return /\.(nd)?jsonl?(\.gz)?$/i.test(name) || START_OF_JSON.test(firstLines) ? 'json' : 'csv';
}

/** Settings are checked before a file is opened, so where they come with no format, its start cannot decide. */
export function formatOfSettings(settings: object | undefined, name: string): 'json' | 'csv' | undefined {
  return settings && ('records' in settings ? 'json' : guessFormat(name));
}
