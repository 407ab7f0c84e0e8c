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

const LINE = /^CPS, ?(\d{1,5}), ?CPM, ?(\d{1,7}), ?uSv\/hr, ?(\d{1,5}\.\d{2,})(?:, ?(SLOW|FAST|INST))?(?:,.*)?$/;
const BANNER = /mightyohm\.com/i;
export const CPS_MAX = 65_535;

export const mightyOhm: Device = {
  offers: { cps: 'INT', cpm: 'INT', usvh: 'REAL', mode: 'TEXT' },
  framing: 'line',
  serial: { baudRates: [9600], silenceMs: 10_000 },
  createDecoder(records) {
    const decodePiece = (piece: string): void => {
      const [, cps, cpm, usvh, mode] = LINE.exec(piece.trim()) ?? [];
      if (cps !== undefined && Number(cps) <= CPS_MAX) records.add({ cps, cpm, usvh, mode: mode ?? null });
      else if (BANNER.test(piece)) records.warn('the counter has restarted, so its cpm and usvh read low for a minute');
      else records.reject({ reason: 'bad-line', detail: 'expected CPS, n, CPM, n, uSv/hr, n.nn' });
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
