/**
 * rtl_433, which turns each message that its radio hears into one JSON object:
 *
 *     {"time":"…","model":"inFactory-TH","id":195,"channel":1,"battery_ok":1,"temperature_F":73.2,"humidity":55}
 *
 * A key ends in its unit, which varies with the sensor, and old versions have other names. Readings keep those keys, and
 * gain the current metric ones. A key with no unit, such as `rain`, meant different things by model and is not converted.
 */
import type * as z from 'zod';
import type { Fields } from '../../formats/paths.js';
import { flag, section } from '../../settings.js';
import type { Device } from '../device.js';
import { objectDecoder } from './messages.js';
import { RepeatFilter } from './repeats.js';
import {
  type Conversion,
  celsiusOfFahrenheit,
  convert,
  fahrenheitOfCelsius,
  HPA_PER_INCH_OF_MERCURY,
  MM_PER_INCH,
  times,
} from './units.js';

const SAME = times(1);
const FROM_KM_H = times(1 / 3.6);
const FROM_MI_H = times(0.447_04);
const FROM_INCHES = times(MM_PER_INCH);

/** For each measure, the keys that stand in for it where it is absent. */
const MEASURES: Readonly<Record<string, Readonly<Record<string, Conversion>>>> = {
  temperature_C: { temperature_F: celsiusOfFahrenheit },
  temperature_F: { temperature_C: fahrenheitOfCelsius },
  humidity: {},
  pressure_hPa: { pressure_kPa: times(10), pressure_inHg: times(HPA_PER_INCH_OF_MERCURY) },
  rain_mm: { rainfall_mm: SAME, rain_in: FROM_INCHES, rain_inch: FROM_INCHES, rainfall_accumulation_inch: FROM_INCHES },
  wind_avg_m_s: {
    wind_speed_ms: SAME,
    wind_avg_km_h: FROM_KM_H,
    wind_speed_kph: FROM_KM_H,
    wind_avg_mi_h: FROM_MI_H,
    wind_speed_mph: FROM_MI_H,
  },
  wind_max_m_s: { gust_speed_ms: SAME, wind_max_km_h: FROM_KM_H, wind_max_mi_h: FROM_MI_H, gust_speed_mph: FROM_MI_H },
  wind_dir_deg: { direction_deg: SAME, wind_direction: SAME, winddirection: SAME },
};

const ID_KEYS: readonly string[] = ['id', 'sensor_id', 'ws_id', 'sid', 'rid', 'rc', 'uv_sensor_id', 'device', 'node'];
const OLD_BATTERY: ReadonlyMap<unknown, number> = new Map(Object.entries({ OK: 1, LOW: 0 }));
/** Of log lines, statistics and changes of frequency. */
const REPORT_KEYS: readonly string[] = ['msg', 'frames', 'center_frequency'];
/** `devices` has each value of each event again. */
const WITHOUT_READINGS = /\/(?:devices\/|(?:states|availability)$)/;

const SETTINGS = section({ dropRepeats: flag.default(false) }, '{ dropRepeats: true }');

export const rtl433: Device<z.output<typeof SETTINGS>> = {
  offers: {
    sensor: 'TEXT',
    model: 'TEXT',
    channel: 'TEXT',
    id: 'TEXT',
    temp: 'REAL',
    temperature: 'REAL',
    battery_ok: 'REAL',
    ...Object.fromEntries(Object.keys(MEASURES).map((name) => [name, 'REAL'])),
  },
  offersMore: true,
  framing: 'document',
  topic: 'rtl_433/+/events',
  ignores: (topic) => WITHOUT_READINGS.test(topic) && !topic.endsWith('/events'),
  settings: SETTINGS,
  createDecoder(records, { dropRepeats }) {
    const repeats = dropRepeats ? new RepeatFilter(records) : undefined;
    return objectDecoder(records, (written) => {
      const event = Object.fromEntries(Object.entries(written).map(([key, value]) => [key.trim(), value]));
      if (typeof event.model === 'string') {
        if (repeats?.isRepeat(event)) records.idle();
        else records.add(readingOf(event));
      } else if (REPORT_KEYS.some((key) => Object.hasOwn(event, key))) records.idle();
      else records.reject({ reason: 'unknown-event', detail: 'expected an rtl_433 event, with a model' });
    });
  },
};

function readingOf(event: Fields): Fields {
  const { model, channel = null, rid } = event;
  const id = ID_KEYS.map((key) => event[key]).find((value) => value !== undefined) ?? null;
  // Old versions give every Prologue sensor the same `id`, and tell them apart by `rid`.
  const sensor = [model, channel, rid ?? id].filter((part) => ['string', 'number'].includes(typeof part)).join('/');
  const measures = Object.fromEntries(Object.keys(MEASURES).map((name) => [name, measureOf(event, name)]));
  const temp = measures.temperature_C;
  return { ...event, ...measures, sensor, channel, id, temp, temperature: temp, battery_ok: batteryOf(event) };
}

function measureOf(event: Fields, name: string): unknown {
  const [key, conversion] = Object.entries(MEASURES[name]).find(([key]) => event[key] !== undefined) ?? [];
  return event[name] ?? (key && conversion ? convert(event[key], conversion) : null);
}

/** A number under `battery` has no one meaning. */
function batteryOf({ battery_ok: level, battery, battery_low: isLow }: Fields): unknown {
  return level ?? OLD_BATTERY.get(battery) ?? (typeof isLow === 'number' ? 1 - isLow : null);
}
