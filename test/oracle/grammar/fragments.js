/**
 * SQL written in two dialects at once. A fragment is `{ weir, sqlite, inputs }`: its two texts, and the relations that
 * they read. Weir's text names a source and a window; SQLite's names a plain table, which the oracle fills.
 */

/** A template tag for what both dialects spell alike. Holes take fragments, text or numbers; undefined is left out. */
export function sql(strings, ...holes) {
  const parts = strings.flatMap((string, index) => [string, holes[index] ?? '']);
  return joined(parts, '');
}

export function joined(parts, separator = ', ') {
  const fragments = parts.map(asFragment);
  return {
    weir: fragments.map(({ weir }) => weir).join(separator),
    sqlite: fragments.map(({ sqlite }) => sqlite).join(separator),
    inputs: [...new Set(fragments.flatMap(({ inputs }) => inputs))],
  };
}

/** For what the dialects spell differently. */
export function spelled({ weir, sqlite }) {
  return { weir: asFragment(weir).weir, sqlite: asFragment(sqlite).sqlite, inputs: asFragment(sqlite).inputs };
}

export function duration(ms) {
  return spelled({ weir: `${ms} MILLISECONDS`, sqlite: ms });
}

/** The current instant is one more input: a table of one row. */
export const CLOCK = { table: 'clock', source: { kind: 'clock', columns: [{ name: 'ms' }] } };

export const NOW = { weir: 'NOW', sqlite: '(SELECT ms FROM clock)', inputs: [CLOCK] };

function asFragment(part) {
  return typeof part === 'object' ? part : { weir: String(part), sqlite: String(part), inputs: [] };
}
