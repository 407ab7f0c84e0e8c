/**
 * Tasmota, whose messages hold one object for each sensor, with the units beside them:
 *
 *     tele/cellar/SENSOR {"Time":"…","DS18B20":{"Id":"030597946B04","Temperature":69.6},"TempUnit":"F"}
 *
 * Each sensor becomes a reading, in °C and hPa whatever the device is set to.
 */
import { type Fields, isRecord } from '../../formats/paths.js';
import type { Device } from '../device.js';
import { objectDecoder } from './messages.js';
import { type Conversion, celsiusOfFahrenheit, convert, HPA_PER_INCH_OF_MERCURY, MM_PER_INCH, times } from './units.js';

const SENSORS_MAX = 100;
/** The owner can put these levels anywhere before the last. */
const PREFIXES: readonly string[] = ['tele', 'stat', 'cmnd'];
/** `STATUS8` and `STATUS10` are the sensors' values on request. */
const WITH_READINGS = /\/(?:SENSOR|STATUS8|STATUS10)$/;
const WITHOUT_READINGS = /^tasmota\/discovery\/|\/(?:LWT|STATE|RESULT|INFO\d|POWER\d*|STATUS\d*|UPTIME|LOGGING)$/;
/** Members of a health or start-up message, for when no topic says what it is. */
const HEALTH = /^(?:Uptime|Info\d|Status(?:[A-Z]{3})?|POWER\d*)$/;
const ABOUT_THE_MESSAGE = /^Time$|Unit$/;

const CONVERSIONS: readonly { unitKey: string; unit: string; keys: RegExp; conversion: Conversion }[] = [
  { unitKey: 'TempUnit', unit: 'F', keys: /Temperature|DewPoint|HeatIndex/, conversion: celsiusOfFahrenheit },
  { unitKey: 'PressureUnit', unit: 'mmHg', keys: /Pressure/, conversion: times(HPA_PER_INCH_OF_MERCURY / MM_PER_INCH) },
  { unitKey: 'PressureUnit', unit: 'inHg', keys: /Pressure/, conversion: times(HPA_PER_INCH_OF_MERCURY) },
];

export const tasmota: Device = {
  offers: {
    device: 'TEXT',
    sensor: 'TEXT',
    name: 'TEXT',
    temp: 'REAL',
    temperature: 'REAL',
    humidity: 'REAL',
    pressure: 'REAL',
  },
  offersMore: true,
  framing: 'document',
  topic: 'tele/+/SENSOR',
  ignores: (topic) => topic.split('/').includes('cmnd') || (WITHOUT_READINGS.test(topic) && !WITH_READINGS.test(topic)),
  createDecoder: (records) =>
    objectDecoder(records, (whole, topic) => {
      const message = isRecord(whole.StatusSNS) ? whole.StatusSNS : whole;
      const isHealth = !WITH_READINGS.test(topic ?? '') && Object.keys(message).some((key) => HEALTH.test(key));
      const sensors = isHealth ? [] : sensorsIn(message);
      if (sensors.length > SENSORS_MAX) {
        records.reject({ reason: 'too-long', detail: `it has more than ${SENSORS_MAX} sensors` });
        return;
      }
      if (sensors.length === 0) records.idle();
      const device = topic === undefined ? null : deviceOf(topic);
      for (const [name, written] of sensors) {
        const values = inMetricUnits(written, message);
        const { Id, Address, Name, Temperature: temp = null, Humidity = null, Pressure = null } = values;
        const measures = { temp, temperature: temp, humidity: Humidity, pressure: Pressure };
        const sensor = Id ?? Address ?? Name ?? name;
        records.add({ [name]: values, ...values, ...measures, device, sensor, name, time: message.Time });
      }
    }),
};

function sensorsIn(message: Fields): [name: string, values: Fields][] {
  return Object.entries(message).flatMap(([name, values]): [string, Fields][] => {
    if (ABOUT_THE_MESSAGE.test(name)) return [];
    // A switch is a bare "ON" or "OFF", and a sensor that has failed may be null.
    if (!isRecord(values)) return [[name, { State: values }]];
    // The Zigbee bridge, and old firmware with several probes, put sensors one level down.
    const inner = Object.entries(values);
    return inner.length > 0 && inner.every(isSensor) ? inner : [[name, values]];
  });
}

function isSensor(entry: [string, unknown]): entry is [string, Fields] {
  return isRecord(entry[1]);
}

function inMetricUnits(values: Fields, message: Fields): Fields {
  const due = CONVERSIONS.filter(({ unitKey, unit }) => message[unitKey] === unit);
  const entries = Object.entries(values).map(([key, value]) => {
    const conversion = due.find(({ keys }) => keys.test(key))?.conversion;
    return [key, conversion ? convert(value, conversion) : value];
  });
  return Object.fromEntries(entries);
}

function deviceOf(topic: string): string {
  const levels = topic.replace(WITH_READINGS, '').split('/');
  return levels.filter((level) => !PREFIXES.includes(level)).join('/');
}
