/**
 * Zigbee2MQTT, which publishes each device's state under the name that its owner gave it. That may hold slashes.
 *
 *     zigbee2mqtt/cellar/fridge {"battery":97,"humidity":48.21,"linkquality":120,"temperature":4.37}
 */
import type * as z from 'zod';
import { admit, LINE_LENGTH_MAX } from '../../formats/limits.js';
import type { Fields } from '../../formats/paths.js';
import { choice, section } from '../../settings.js';
import { textOfFrame } from '../../text.js';
import type { Device } from '../device.js';
import { objectDecoder } from './messages.js';

const BASE = 'zigbee2mqtt';
/** Of what follows the base topic. A command may have one more level, and `action` repeats a member of the state. */
const WITHOUT_READINGS = /^bridge\/|\/(?:availability|action|[gs]et(?:\/[^/]*)?)$/;

const SETTINGS = section({ output: choice(['json', 'attribute']).default('json') }, '{ output: attribute }');

export const zigbee2Mqtt: Device<z.output<typeof SETTINGS>> = {
  offers: {
    device: 'TEXT',
    sensor: 'TEXT',
    temp: 'REAL',
    temperature: 'REAL',
    humidity: 'REAL',
    pressure: 'REAL',
    battery: 'REAL',
  },
  offersMore: true,
  framing: 'document',
  topic: `${BASE}/#`,
  ignores: (topic) => WITHOUT_READINGS.test(deviceOf(topic)),
  settings: SETTINGS,
  createDecoder(records, { output }) {
    const add = (state: Fields, topic: string | undefined): void => {
      const device = topic === undefined ? null : deviceOf(topic);
      // A thermostat has a name of its own for the room's temperature.
      const temp = state.temperature ?? state.local_temperature ?? null;
      const absent = { humidity: null, pressure: null, battery: null, time: state.last_seen };
      if (Object.keys(state).length === 0) records.idle();
      else records.add({ ...absent, ...state, device, sensor: device, temp, temperature: temp });
    };
    if (output === 'json') return objectDecoder(records, add);
    return {
      decode(frame, topic = '') {
        const slash = topic.lastIndexOf('/');
        if (slash < 0) records.reject({ reason: 'bad-topic', detail: 'only its topic can say what a bare value is' });
        else if (admit(frame, records, LINE_LENGTH_MAX))
          add({ [topic.slice(slash + 1)]: textOfFrame(frame) }, topic.slice(0, slash));
      },
    };
  },
};

/** What follows the base topic, which ends in its usual name or else is one level. */
function deviceOf(topic: string): string {
  const levels = topic.split('/');
  return levels.slice(Math.max(levels.indexOf(BASE), 0) + 1).join('/') || topic;
}
