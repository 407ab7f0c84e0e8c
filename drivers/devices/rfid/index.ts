import type { AnyDevice } from '../device.js';

export const RFID_DEVICES: Readonly<Record<string, AnyDevice>> = {};
