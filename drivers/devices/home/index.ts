import type { AnyDevice } from '../device.js';

export const HOME_DEVICES: Readonly<Record<string, AnyDevice>> = {};
