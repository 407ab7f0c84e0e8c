/** Any Modbus RTU devices on one bus, given their registers. */
import type { Device } from '../device.js';
import { createCaptureDecoder } from './capture.js';
import { Poller } from './poller.js';
import { columnTypeOf, type Point, type Values } from './registers.js';
import { ADDRESS_FIELDS, type BusSettings, MODBUS_SETTINGS } from './settings.js';

function pointsOf({ groups }: BusSettings): Point[] {
  return groups.flatMap(({ map }) => map.points);
}

export const modbus: Device<BusSettings> = {
  offers: (settings) => ({
    ...ADDRESS_FIELDS,
    ...Object.fromEntries(pointsOf(settings).map((point) => [point.name, columnTypeOf(point)])),
  }),
  framing: 'chunk',
  serial: { baudRates: [9600] },
  settings: MODBUS_SETTINGS,
  createDecoder(records, settings) {
    const nulls = Object.fromEntries(pointsOf(settings).map(({ name }) => [name, null]));
    const report = (address: number, values: Values): void => {
      if (Object.keys(values).length > 0) records.add({ address, sensor: address, ...nulls, ...values });
    };
    const poller = new Poller(settings, records, report);
    return { ...createCaptureDecoder(settings.groups, records, report), converse: () => poller.converse() };
  },
};
