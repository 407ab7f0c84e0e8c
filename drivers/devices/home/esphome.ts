/**
 * ESPHome, which sends each value on a topic of its own, as bare text with no unit or time:
 *
 *     cellar/sensor/fridge_temperature/state 4.3
 *
 * One node mixes numbers, switches and text, so a text sensor's `value` is NULL rather than a fault.
 */
import { admit, LINE_LENGTH_MAX } from '../../formats/limits.js';
import { textOfFrame } from '../../text.js';
import type { Device } from '../device.js';
import { isAvailability } from './messages.js';

const STATE_TOPIC = /^(?<device>.+)\/(?<component>[^/]+)\/(?<sensor>[^/]+)\/state$/s;
/** Lights, covers and the like are left out, and with them other systems' topics that only have the same shape. */
const COMPONENTS: readonly string[] = ['sensor', 'binary_sensor', 'text_sensor', 'switch', 'number', 'select'];
const WITHOUT_READINGS = /^esphome\/(?:discover|ping)(?:\/|$)|\/(?:status|debug|command|config)$/;

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
/** `(null)` is how mosquitto_sub records an empty payload. */
const NO_VALUE = /^(?:|-?nan|-?inf|none|null|\(null\)|unknown|unavailable)$/i;
const SWITCH_VALUES: ReadonlyMap<string, number> = new Map(Object.entries({ ON: 1, OFF: 0 }));
const TEMPERATURE_NAME = /(?<![a-z])temp(?:eratur[ae]?)?(?![a-z])/i;
const HUMIDITY_NAME = /(?<![a-z])hum(?:idity)?(?![a-z])/i;

export const espHome: Device = {
  offers: {
    device: 'TEXT',
    sensor: 'TEXT',
    component: 'TEXT',
    value: 'REAL',
    state: 'TEXT',
    temp: 'REAL',
    temperature: 'REAL',
    humidity: 'REAL',
  },
  framing: 'document',
  topic: '+/+/+/state',
  ignores(topic) {
    const component = STATE_TOPIC.exec(topic)?.groups?.component;
    return component === undefined ? WITHOUT_READINGS.test(topic) : !COMPONENTS.includes(component);
  },
  createDecoder: (records) => ({
    decode(frame, topic) {
      if (!admit(frame, records, LINE_LENGTH_MAX)) return;
      const text = textOfFrame(frame).trim();
      const state = NO_VALUE.test(text) ? null : text;
      const number = NUMBER.test(text) ? text : null;
      const value = number ?? SWITCH_VALUES.get(text) ?? null;
      const { device = null, component = null, sensor = null } = topic === undefined ? {} : namesIn(topic);
      if (component === null && isAvailability(text)) {
        records.idle();
      } else if (topic === undefined && state !== null && value === null) {
        records.reject({ reason: 'bad-line', detail: 'expected a state topic, a space and a value' });
      } else {
        const [temp, humidity] = [TEMPERATURE_NAME, HUMIDITY_NAME].map((name) =>
          name.test(sensor ?? '') ? number : null,
        );
        records.add({ device, sensor, component, value, state, temp, temperature: temp, humidity });
      }
    },
  }),
};

/** A sensor may have been given a `state_topic` of any shape. Its last level then names it, and the rest the node. */
function namesIn(topic: string): Partial<Record<'device' | 'component' | 'sensor', string>> {
  const own = /^(?:(?<device>.*)\/)?(?<sensor>[^/]*)$/s;
  return (STATE_TOPIC.exec(topic) ?? own.exec(topic.replace(/\/state$/, '')))?.groups ?? {};
}
