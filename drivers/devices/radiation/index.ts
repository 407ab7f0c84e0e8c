import type { AnyDevice } from '../device.js';
import { bGeigie } from './bgeigie.js';
import { gmc } from './gmc.js';
import { mightyOhm } from './mightyohm.js';
import { radPro } from './radpro.js';

export const RADIATION_DEVICES: Readonly<Record<string, AnyDevice>> = {
  mightyohm: mightyOhm,
  gmc,
  radpro: radPro,
  bgeigie: bGeigie,
};
