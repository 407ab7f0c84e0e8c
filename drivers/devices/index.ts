import type { AnyDevice } from './device.js';
import { HOME_DEVICES } from './home/index.js';
import { MODBUS_DEVICES } from './modbus/index.js';
import { RADIATION_DEVICES } from './radiation/index.js';
import { RFID_DEVICES } from './rfid/index.js';
import { TEMPERATURE_DEVICES } from './temperature/index.js';

export const DEVICES: Readonly<Record<string, AnyDevice>> = {
  ...RADIATION_DEVICES,
  ...RFID_DEVICES,
  ...TEMPERATURE_DEVICES,
  ...MODBUS_DEVICES,
  ...HOME_DEVICES,
};
