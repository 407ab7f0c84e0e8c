import type { AnyDevice } from '../device.js';
import { em4100Reader } from './em4100.js';
import { impinj } from './impinj.js';
import { pn532 } from './pn532.js';
import { r200 } from './r200.js';
import { zebra } from './zebra.js';

export const RFID_DEVICES: Readonly<Record<string, AnyDevice>> = {
  rdm6300: em4100Reader,
  id12: em4100Reader,
  pn532,
  r200,
  zebra,
  impinj,
};
