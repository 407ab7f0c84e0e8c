import type { AnyDevice } from '../device.js';
import { mightyOhm } from './mightyohm.js';

export const RADIATION_DEVICES: Readonly<Record<string, AnyDevice>> = { mightyohm: mightyOhm };
