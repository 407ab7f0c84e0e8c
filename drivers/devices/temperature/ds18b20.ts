/**
 * The DS18B20 and its relatives, as Linux shows them in each probe's `w1_slave` file:
 *
 *     72 01 4b 46 7f ff 0e 10 57 : crc=57 YES
 *     72 01 4b 46 7f ff 0e 10 57 t=23125
 *
 * The kernel works `t` out from the bytes of the first line even if they failed, so only that line can vouch for it.
 */
import type { Rejection } from '../../../runtime/input/batch.js';
import { ONE_WIRE_SETTINGS, PROBE_NAME } from '../../one-wire/settings.js';
import { textOfFrame } from '../../text.js';
import type { Device } from '../device.js';

const LINE_LENGTH_MAX = 512;
const VERDICT = /((?:[\da-f]{2} ){9}): crc=[\da-f]{2} (YES|NO)$/i;
const MEASUREMENT = /(?:[\da-f]{2} ){9}t=(-?\d{1,7})$/i;
/** As `head` and `tail` put it above each of several files. */
const HEADING = /^==> .* <==$/;
const POWER_ON_MILLIDEGREES = 85_000;
/** A conversion leaves 16 less the count's low four bits in byte 6, and so 0x10 beside a true 85. */
const POWER_ON_BYTE_6 = '0c';
/** This family includes the MAX31850, whose thermocouple goes further. */
const THERMOCOUPLE_FAMILY = /^3b/i;
const RANGES = { chip: [-55_000, 125_000], thermocouple: [-270_000, 1_800_000] };
const FAILED_MILLIDEGREES = 127_937;

const FAULTS = {
  checksum: 'the CRC failed; check the wiring and the pull-up resistor',
  'bus-fault': 'every byte is zero, which is no 0 °C; the data line may be shorted',
  'power-on': 'this 85 °C is what a probe says before it has measured; check its power',
  'out-of-range': 'no probe measures that; a conversion fails so when power is weak',
  'bad-line': 'expected a line with crc=, and then one with t=',
  'too-long': `a line has more than ${LINE_LENGTH_MAX} characters`,
};
type Fault = keyof typeof FAULTS;

interface Verdict {
  readonly line: string;
  readonly sensor: string | undefined;
  readonly bytes: readonly string[];
  readonly hasPassed: boolean;
}

function findFault({ sensor = '', bytes, hasPassed }: Verdict, millidegrees: number): Fault | undefined {
  if (!hasPassed) return 'checksum';
  if (bytes.every((byte) => byte === '00')) return 'bus-fault';
  if (millidegrees === POWER_ON_MILLIDEGREES && bytes[6] === POWER_ON_BYTE_6) return 'power-on';
  const [least, most] = RANGES[THERMOCOUPLE_FAMILY.test(sensor) ? 'thermocouple' : 'chip'];
  return millidegrees < least || millidegrees > most || millidegrees === FAILED_MILLIDEGREES
    ? 'out-of-range'
    : undefined;
}

function rejectionOf(reason: Fault): Rejection {
  return { reason, detail: FAULTS[reason] };
}

export const ds18b20: Device = {
  offers: { sensor: 'TEXT', temp: 'REAL' },
  framing: 'line',
  isOneWire: true,
  settings: ONE_WIRE_SETTINGS,
  createDecoder(records) {
    let verdict: Verdict | undefined;
    /** In a capture, a probe is named before each of its lines, or on a line above them. */
    let headed: string | undefined;
    const dropVerdict = (): void => {
      if (verdict !== undefined) records.reject(rejectionOf(verdict.hasPassed ? 'bad-line' : 'checksum'), verdict.line);
      verdict = undefined;
    };
    const end = (): void => {
      dropVerdict();
      headed = undefined;
    };
    const decodeLine = (line: string, topic = ''): void => {
      const named = PROBE_NAME.exec(line)?.[0];
      const sensor = named ?? PROBE_NAME.exec(topic)?.[0] ?? headed;
      const [, millidegrees] = MEASUREMENT.exec(line) ?? [];
      if (millidegrees !== undefined && verdict !== undefined && verdict.sensor === sensor) {
        const fault = findFault(verdict, Number(millidegrees));
        if (fault === undefined) records.add({ sensor: sensor ?? null, temp: Number(millidegrees) / 1000 });
        else records.reject(rejectionOf(fault), `${verdict.line} t=${millidegrees}`);
        verdict = undefined;
        return;
      }
      dropVerdict();
      const [, bytes, word] = VERDICT.exec(line) ?? [];
      if (bytes !== undefined)
        verdict = { line, sensor, bytes: bytes.trim().toLowerCase().split(' '), hasPassed: word === 'YES' };
      else if (HEADING.test(line) || (named !== undefined && !line.includes('='))) headed = named;
      else records.reject(rejectionOf('bad-line'));
    };
    return {
      decode(frame, topic) {
        if (frame.length <= LINE_LENGTH_MAX) return decodeLine(textOfFrame(frame).trim(), topic);
        dropVerdict();
        records.reject(rejectionOf('too-long'));
      },
      endMessage: end,
      end,
    };
  },
};
