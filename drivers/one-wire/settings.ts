import { DAY_MS, SECOND_MS } from '../../runtime/time.js';
import { duration, section, text } from '../settings.js';

/** The families that Linux reads as thermometers: DS18S20, DS1822, DS18B20, DS1825 or MAX31850, and DS28EA00. */
export const PROBE_NAME = /\b(?:10|22|28|3b|42)-[\da-f]{12}\b/i;

export const ONE_WIRE_SETTINGS = section(
  {
    root: text('write the path of a folder').default('/sys/bus/w1/devices'),
    every: duration(10, DAY_MS, 'write a time such as 10s').default(5 * SECOND_MS),
  },
  '{ every: 10s }',
);

export interface OneWireSettings {
  /** The folder that has a folder for each probe. */
  readonly root: string;
  /** From the start of one round of the probes to the start of the next. */
  readonly everyMs: number;
}
