import type { AnyDevice } from '../device.js';
import { modbus } from './modbus.js';
import { xyMd02 } from './xy-md02.js';

export const MODBUS_DEVICES: Readonly<Record<string, AnyDevice>> = { modbus, 'xy-md02': xyMd02 };
