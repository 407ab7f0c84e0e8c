import { DEVICES, type DeviceName } from './devices/index.js';
import type { Format } from './formats/decoder.js';
import { FORMATS, type FormatName } from './formats/index.js';

export function isDeviceName(name: string): name is DeviceName {
  return Object.hasOwn(DEVICES, name);
}

export async function loadFormat(name: FormatName | DeviceName): Promise<Format> {
  return isDeviceName(name) ? DEVICES[name] : FORMATS[name]();
}
