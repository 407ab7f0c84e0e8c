/**
 * Safecast's bGeigie and its kin, which send a sentence every five seconds and log the same to their card:
 *
 *     $BNRDD,204,2012-09-20T23:08:52Z,1097,100,372600,A,5737.5154,N,12243.5482,E,11801.60,A,177,6*7F
 *
 * Its fields are the device, the time, CPM, the counts of five seconds and since power-on, whether CPM is valid, the place,
 * the height, whether the place is valid, and two on the quality of the fix whose order depends on the firmware.
 */
import type { Rejection } from '../../../runtime/input/batch.js';
import { section } from '../../settings.js';
import { textOfFrame } from '../../text.js';
import type { Device, Records } from '../device.js';
import { CPM_PER_USVH, ratesOf, type Tube } from './tube.js';

const SAFECAST_CPM_PER_USVH = 334;
const CZECHRAD_CPM_PER_USVH = 328.5;
/** The first bGeigie was built in 2011. A receiver that has no date yet says 2000, or 1980 written as 2080. */
const YEARS = { least: 2011, most: 2079 };

const SENTENCE = /^\$([^*]{1,200})\*([\dA-F]{2})/i;
const HEADER = /^(?:B[A-Z]{1,2}RDD|PNTDD|CZRDD|CZRA1)$/;
const STATUS_HEADER = 'BNXSTS';
const FIELD_COUNT_MIN = 13;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/;
const COUNT = /^\d{1,10}$/;
const FLAG = /^[AV]$/;
/** Early Nanos drop leading zeros, and some write a minus sign as well as S or W. */
const ANGLE = /^-?(\d{1,5}\.\d+)$/;
/** They also, now and then, print an unsigned overflow as the decimals. The place is then lost, but the count is good. */
const OVERFLOWN_ANGLE = /^-?\d{1,5}\.42949\d[\d.-]*$/;

export function checksumOf(body: string): number {
  return Buffer.from(body).reduce((sum, byte) => sum ^ byte, 0);
}

/** From `dddmm.mmmm` and one of two `sides`, the positive first. NaN if it is no such thing. */
function degreesOf(angle: string, side: string, sides: readonly string[], degreesMax: number): number {
  const written = Number(ANGLE.exec(angle)?.[1]);
  const minutes = written % 100;
  const degrees = Math.floor(written / 100) + minutes / 60;
  if (!sides.includes(side) || minutes > 60 || degrees > degreesMax) return Number.NaN;
  return side === sides[0] ? degrees : -degrees;
}

/** Two flipped bits can cancel in the checksum, and do in real logs, so each field that is used is checked as well. */
function readFields(fields: readonly string[], records: Records, tube: Tube): Rejection | undefined {
  if (fields.length < FIELD_COUNT_MIN) return { reason: 'bad-field', detail: 'it has too few fields' };
  const [header, device, time, cpm, counts, , countFlag, latitude, northSouth, longitude, eastWest, , fixFlag] = fields;
  const hasFix = fixFlag === 'A' && !OVERFLOWN_ANGLE.test(latitude) && !OVERFLOWN_ANGLE.test(longitude);
  const lat = hasFix ? degreesOf(latitude, northSouth, ['N', 'S'], 90) : null;
  const lon = hasFix ? degreesOf(longitude, eastWest, ['E', 'W'], 180) : null;
  const checks = {
    device: /^[\w-]+$/.test(device),
    time: TIME.test(time),
    count: COUNT.test(cpm) && COUNT.test(counts),
    flag: FLAG.test(countFlag) && FLAG.test(fixFlag),
    latitude: !Number.isNaN(lat),
    longitude: !Number.isNaN(lon),
  };
  const [damaged] = Object.entries(checks).find(([, isSound]) => !isSound) ?? [];
  if (damaged !== undefined) return { reason: 'bad-field', detail: `its ${damaged} is damaged` };

  const year = Number.parseInt(time, 10);
  const { cpmPerUsvh = header.startsWith('CZ') ? CZECHRAD_CPM_PER_USVH : SAFECAST_CPM_PER_USVH } = tube;
  records.add({
    device,
    time: year >= YEARS.least && year <= YEARS.most ? time : null,
    ...ratesOf(Number(cpm), { cpmPerUsvh }),
    counts: Number(counts),
    lat,
    lon,
    valid: countFlag === 'A',
  });
  return undefined;
}

function readSentence(text: string, records: Records, tube: Tube): Rejection | undefined {
  if (!text.startsWith('$')) return { reason: 'bad-line', detail: 'a sentence starts with $' };
  const [, body, checksum] = SENTENCE.exec(text) ?? [];
  if (body === undefined) return { reason: 'cut-line', detail: 'it does not end in a checksum' };
  if (checksumOf(body) !== Number.parseInt(checksum, 16)) return { reason: 'checksum', detail: 'it does not add up' };
  const fields = body.split(',');
  if (HEADER.test(fields[0])) return readFields(fields, records, tube);
  if (fields[0] !== STATUS_HEADER) return { reason: 'unknown-sentence', detail: 'expected one such as $BNRDD' };
  records.idle();
  return undefined;
}

/** It has no setting for dead time, since the firmware corrects for that itself. */
export const bGeigie: Device<Tube> = {
  offers: {
    device: 'TEXT',
    time: 'TIMESTAMP',
    cpm: 'INT',
    counts: 'INT',
    usvh: 'REAL',
    lat: 'REAL',
    lon: 'REAL',
    valid: 'BOOLEAN',
  },
  framing: 'line',
  serial: { baudRates: [9600], silenceMs: 30_000 },
  settings: section({ cpmPerUsvh: CPM_PER_USVH }, '{ cpmPerUsvh: 334 }'),
  createDecoder: (records, tube) => ({
    decode(frame) {
      const line = textOfFrame(frame).trim();
      if (/^# *\$/.test(line)) return;
      // A line that has lost its ending must not take the next down too.
      const pieces = line.split(/(?=\$)/);
      const [first] = pieces;
      const isDamagedEnding = first.length === 1 && pieces.length > 1;
      for (const piece of pieces.slice(first.startsWith('#') || isDamagedEnding ? 1 : 0)) {
        const rejection = readSentence(piece, records, tube);
        if (rejection !== undefined) records.reject(rejection, piece);
      }
    },
  }),
};
