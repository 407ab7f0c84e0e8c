/**
 * The MightyOhm Geiger kit, which sends one line a second and listens to nothing:
 *
 *     CPS, 22, CPM, 1260, uSv/hr, 7.18, FAST
 *
 * There is no checksum, so the pattern is strict up to the dose: a line that has lost its tail must not read as a lower
 * one. Other firmware for the kit leaves the mode out or adds fields, so what follows the dose is free.
 */
import { textOfFrame } from '../../text.js';
import type { Device } from '../device.js';
import { COUNTER, ratesOf, type Tube } from './tube.js';

const LINE = /^CPS, ?(\d{1,5}), ?CPM, ?(\d{1,7}), ?uSv\/hr, ?(\d{1,5}\.\d{2,})(?:, ?(SLOW|FAST|INST))?(?:,.*)?$/;
const BANNER = /mightyohm\.com/i;
/** The firmware's own factor, for the SBM-20 tube. */
const SBM_20_CPM_PER_USVH = 1 / 0.0057;
export const CPS_MAX = 65_535;

export const mightyOhm: Device<Tube> = {
  ...COUNTER,
  offers: { ...COUNTER.offers, mode: 'TEXT' },
  framing: 'line',
  serial: { baudRates: [9600], silenceMs: 10_000 },
  createDecoder(records, { cpmPerUsvh, deadTime }) {
    const isAsSent = cpmPerUsvh === undefined && deadTime === undefined;
    const tube = { cpmPerUsvh: cpmPerUsvh ?? SBM_20_CPM_PER_USVH, deadTime };
    const decodePiece = (piece: string): void => {
      const [, cps, cpm, usvh, mode] = LINE.exec(piece.trim()) ?? [];
      if (Number(cps) <= CPS_MAX) {
        const rates = isAsSent ? { cpm: Number(cpm), usvh: Number(usvh) } : ratesOf(Number(cpm), tube);
        records.add({ cps: Number(cps), ...rates, mode: mode ?? null });
      } else if (BANNER.test(piece)) {
        records.warn('the counter has restarted, so its cpm and usvh read low for a minute');
      } else {
        records.reject({ reason: 'bad-line', detail: 'expected CPS, n, CPM, n, uSv/hr, n.nn' });
      }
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
