/** The XY-MD02, an SHT20 temperature and humidity probe on RS-485. */
import type { Device } from '../device.js';
import { modbus } from './modbus.js';
import { type BusSettings, settingsWithMap } from './settings.js';

const TEMPERATURE = { register: 1, type: 'int16', scale: 0.1 } as const;

export const xyMd02: Device<BusSettings> = {
  ...modbus,
  settings: settingsWithMap({
    function: 4,
    registers: { temp: TEMPERATURE, temperature: TEMPERATURE, humidity: { register: 2, type: 'uint16', scale: 0.1 } },
  }),
};
