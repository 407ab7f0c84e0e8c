import { expect, test } from 'vitest';
import { folderWith, parseLines, weir } from '../support/process.js';
import { recording } from './tools.js';

const READS = 'tag TEXT, time TIMESTAMP';
const R420 = '--with fields.tag=epc';
const TAGS = 'COUNT(DISTINCT tag)';
const ROAD = 'time TIMESTAMP IN SECONDS, vehicle INT';

test.for([
  ['rfid/r420-one-tag-four-antennas.csv', READS, R420, '4130 accepted, 0 late, 0 rejected', TAGS, 1],
  ['rfid/r420-many-tags.csv', READS, R420, '12000 accepted, 0 late, 0 rejected', TAGS, 14],
  ['rfid/r420-nine-tags.csv', READS, R420, '20476 accepted, 0 late, 0 rejected', TAGS, 9],
  [
    'rfid/uhf-tag-report-lines.txt',
    READS,
    '--decode kv --with fields.tag=tag_id',
    '8750 accepted, 0 late, 0 rejected',
    TAGS,
    61,
  ],
  [
    'rfid/lf-feeder-bhi1.txt',
    READS,
    '--dates MDY --with settings.columns=tag,time,feeder,antenna',
    '5825 accepted, 0 late, 1 rejected (1 no-header)',
    TAGS,
    7,
  ],
  ['rfid/lf-feeder-gr11.txt', READS, '--dates MDY', '4390 accepted, 0 late, 1 rejected (1 no-header)', TAGS, 13],
  [
    'nab/ambient_temperature_system_failure.csv',
    'time TIMESTAMP, value REAL',
    '',
    '7267 accepted, 0 late, 0 rejected',
    'ROUND(MAX(value), 1)',
    86.2,
  ],
  [
    'nab/machine_temperature_system_failure.csv',
    'time TIMESTAMP, value REAL',
    '',
    '22695 accepted, 0 late, 0 rejected',
    'ROUND(MAX(value), 1)',
    108.5,
  ],
  [
    'linear-road/lrb-data-small-ht.txt',
    ROAD,
    '--with settings.columns=time,vehicle,_,_,_,_,_',
    '16384 accepted, 0 late, 0 rejected',
    'COUNT(DISTINCT vehicle)',
    1499,
  ],
  [
    'linear-road/datafile20seconds.dat',
    `type INT, ${ROAD}`,
    `--with settings.columns=type,time,vehicle${',_'.repeat(12)}`,
    '280 accepted, 0 late, 0 rejected',
    'SUM(type)',
    3,
  ],
  [
    'telosb/multi-hop.csv',
    'time TIMESTAMP, temperature REAL',
    '--with fields.time=reading',
    '18760 accepted, 0 late, 0 rejected',
    'ROUND(MAX(temperature), 1)',
    52.9,
  ],
])('%s replays with options alone', async ([name, columns, options, counts, figure, expected], context) => {
  const queries = `CREATE STREAM R (${columns}) TIME BY time LATENESS 1 HOUR; CREATE STREAM total AS SELECT ${figure} AS figure FROM R`;
  const input = ['--input', `R=${recording(context, name)}`, ...options.split(' ').filter(Boolean)];
  const { status, stdout, stderr } = await weir(['replay', 'q.sql', ...input], folderWith({ 'q.sql': queries }));
  expect(stderr).toContain(`R: ${counts}`);
  expect([status, parseLines(stdout).at(-1).row.figure]).toEqual([0, expected]);
});
