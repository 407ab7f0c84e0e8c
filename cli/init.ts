import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refuse } from '../runtime/errors.js';
import { EXIT_OK } from './exit.js';
import type { SampleOptions } from './init/from-sample.js';

const CONFIG = `name: gateway
queries: queries.sql

# Weir's own broker. To use one that you have, remove this line and give each mqtt entry a url.
broker: 127.0.0.1:1883

inputs:
  # Try it: mosquitto_pub -t sensors/1 -m '{"temp": 35}'
  - stream: Readings
    mqtt: { topic: "sensors/{sensor}" }

  # A sensor that prints one JSON object a line:
  # - stream: Readings
  #   serial: { path: /dev/ttyUSB0, baud: 9600 }
  #   set: { sensor: bench }

outputs:
  - terminal: true
  - from: [per_minute, hot, quiet]
    mqtt: { topic: "weir/{query}" }
  - from: [hot, quiet]
    file: alerts.ndjson
`;

const QUERIES = `-- Readings are timed as they arrive. If the sensors have clocks, add a TIMESTAMP column and TIME BY.
-- RETAIN keeps them for weir query.
CREATE STREAM Readings (sensor TEXT, temp REAL) RETAIN 1 HOUR;

CREATE STREAM per_minute AS
  SELECT sensor, COUNT(*) AS readings, AVG(temp) AS mean, MIN(temp) AS low, MAX(temp) AS high
  FROM Readings [RANGE 1 MINUTE SLIDE 1 MINUTE]
  GROUP BY sensor;

CREATE ALERT hot BY sensor AS
  SELECT sensor, temp FROM Readings
  FIRE WHEN temp > 30 CLEAR WHEN temp < 28 SEVERITY critical;

CREATE ALERT quiet BY sensor ON Readings SILENT FOR 5 MINUTES;
`;

const READINGS = `time,sensor,temp
2025-06-01 12:00:00,attic,27.5
2025-06-01 12:00:10,cellar,11.2
2025-06-01 12:00:30,attic,29.1
2025-06-01 12:01:00,attic,31.4
2025-06-01 12:01:10,cellar,11.3
2025-06-01 12:01:30,attic,29.6
2025-06-01 12:02:00,attic,27.2
2025-06-01 12:02:10,cellar,11.1
`;

export interface InitOptions extends SampleOptions {
  /** A file or, with `url`, a topic. */
  readonly from?: string;
}

/** Writes a small project that runs as it is. It never overwrites. */
export async function init(folder: string, options: InitOptions): Promise<number> {
  const { from, url } = options;
  if (from === undefined && (url ?? options.seconds ?? options.dates) !== undefined)
    refuse(
      'bad-option',
      undefined,
      '--url, --seconds and --dates describe a sample',
      'add --from FILE, or --from TOPIC',
    );
  const [config, queries, readings] = ['weir.yaml', 'queries.sql', 'readings.csv'].map((name) => join(folder, name));
  const paths = from === undefined ? [config, queries, readings] : [config, queries];
  const taken = paths.find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken !== undefined)
    refuse('exists', undefined, `${taken} exists, and was left as it is`, 'name a new folder: weir init site');

  const project =
    from === undefined
      ? { config: CONFIG, queries: QUERIES }
      : await (await import('./init/from-sample.js')).projectFromSample(from, options);
  const hasPassword = url !== undefined && new URL(url).password !== '';
  mkdirSync(folder, { recursive: true });
  writeFileSync(config, project.config, { flag: 'wx', mode: hasPassword ? 0o600 : 0o666 });
  writeFileSync(queries, project.queries, { flag: 'wx' });
  if (from === undefined) writeFileSync(readings, READINGS, { flag: 'wx' });

  const replay = ['replay', from === undefined ? queries : config, '--input', `Readings=${from ?? readings}`];
  const commands = [...(url === undefined ? [replay] : []), ['run', config]];
  const lines = commands.map((words) => `  weir ${words.map(forShell).join(' ')}\n`);
  process.stderr.write(`Wrote ${paths.join(', ')}. Next:\n\n${lines.join('')}`);
  return EXIT_OK;
}

function forShell(word: string): string {
  return /^[\w=./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
