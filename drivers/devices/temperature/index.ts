import type { AnyDevice } from '../device.js';

export const TEMPERATURE_DEVICES: Readonly<Record<string, AnyDevice>> = {};
