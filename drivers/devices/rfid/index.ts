import type { AnyDevice } from '../device.js';
import { impinj } from './impinj.js';
import { zebra } from './zebra.js';

export const RFID_DEVICES: Readonly<Record<string, AnyDevice>> = { zebra, impinj };
