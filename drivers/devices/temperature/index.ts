import type { AnyDevice } from '../device.js';
import { ds18b20 } from './ds18b20.js';

export const TEMPERATURE_DEVICES: Readonly<Record<string, AnyDevice>> = { ds18b20 };
