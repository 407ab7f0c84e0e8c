import type { AnyDevice } from '../device.js';
import { espHome } from './esphome.js';
import { rtl433 } from './rtl-433.js';
import { tasmota } from './tasmota.js';
import { zigbee2Mqtt } from './zigbee2mqtt.js';

export const HOME_DEVICES: Readonly<Record<string, AnyDevice>> = {
  tasmota,
  zigbee2mqtt: zigbee2Mqtt,
  esphome: espHome,
  rtl_433: rtl433,
};
