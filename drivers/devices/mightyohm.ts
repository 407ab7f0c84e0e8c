/**
 * The MightyOhm Geiger kit, which sends one line a second and listens to nothing:
 *
 *     CPS, 22, CPM, 1260, uSv/hr, 7.18, FAST
 *
 * There is no checksum, so the pattern is strict up to the dose: a line that has lost its tail must not read as a lower
 * one. Other firmware for the kit leaves the mode out or adds fields, so what follows the dose is free.
 */
import { RecordReader } from '../formats/records.js';
import { textOfFrame } from '../text.js';
import type { Device } from './device.js';

const LINE = /^CPS, ?(\d{1,5}), ?CPM, ?(\d{1,7}), ?uSv\/hr, ?(\d{1,5}\.\d{2,})(?:, ?(SLOW|FAST|INST))?(?:,.*)?$/;
const BANNER = /mightyohm\.com/i;
const CPS_MAX = 65_535;

export const mightyOhm: Device = {
  offers: ['cps', 'cpm', 'usvh', 'mode'],
  baudRate: 9600,
  isLines: true,
  createDecoder(fields, readings) {
    const reader = new RecordReader(fields, readings);
    const decodePiece = (piece: string): void => {
      const [, cps, cpm, usvh, mode] = LINE.exec(piece.trim()) ?? [];
      if (cps !== undefined && Number(cps) <= CPS_MAX) reader.read({ cps, cpm, usvh, mode: mode ?? null });
      else if (BANNER.test(piece))
        readings.warn('the counter has restarted, so its cpm and usvh read low for a minute');
      else readings.reject({ reason: 'bad-line', detail: 'expected CPS, n, CPM, n, uSv/hr, n.nn' });
    };
    return {
      decode(frame) {
        // Noise, or a line that has lost its ending, must not take the good line after it down too.
        for (const piece of textOfFrame(frame)
          .trim()
          .split(/(?=CPS,)/))
          decodePiece(piece);
      },
    };
  },
};

/** Speaks as the kit's firmware does, given the pulses of each second. */
export class MightyOhmEmulator {
  /** Newest last. The firmware keeps one byte for each second. */
  readonly #lastMinute: number[] = new Array(60).fill(0);

  second(pulses: number): string {
    const cps = Math.min(pulses, CPS_MAX);
    this.#lastMinute.shift();
    this.#lastMinute.push(Math.min(cps, 255));
    const [cpm, mode] = this.#rate(cps);
    const hundredths = Math.floor((cpm * 57) / 100);
    return `CPS, ${cps}, CPM, ${cpm}, uSv/hr, ${(hundredths / 100).toFixed(2)}, ${mode}\r\n`;
  }

  #rate(cps: number): [cpm: number, mode: string] {
    const total = (seconds: number): number => this.#lastMinute.slice(-seconds).reduce((sum, count) => sum + count);
    if (cps > 255) return [cps * 60, 'INST'];
    return total(5) * 12 > 1000 ? [total(5) * 12, 'FAST'] : [total(60), 'SLOW'];
  }
}
