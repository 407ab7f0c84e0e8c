import type { Device } from './device.js';
import { mightyOhm } from './mightyohm.js';

export const DEVICES = { mightyohm: mightyOhm } as const satisfies Record<string, Device>;

export type DeviceName = keyof typeof DEVICES;
