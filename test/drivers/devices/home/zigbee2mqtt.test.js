import { expect, test } from 'vitest';
import { zigbee2Mqtt } from '../../../../drivers/devices/home/zigbee2mqtt.ts';
import { expectToSurviveFuzzing, feed, openDevice } from '../../../support/decode.js';

const SAMPLES = [
  ['zigbee2mqtt/hall', '{"battery":97,"humidity":48.21,"linkquality":120,"temperature":21.37,"voltage":2995}'],
  [
    'home/zigbee2mqtt/first floor/bath',
    '{"humidity":48.21,"last_seen":"2024-05-01T10:15:00.000Z","linkquality":87,"temperature":21.4}',
  ],
  ['z2m/valve', '{"local_temperature":19,"humidity":null}'],
];

test('a state is a reading of the device that its topic names', () => {
  expect(feed(openDevice(zigbee2Mqtt), SAMPLES)).toMatchObject({
    rows: [
      { device: 'hall', sensor: 'hall', temp: 21.37, humidity: 48.21, battery: 97, linkquality: 120, voltage: 2995 },
      { device: 'first floor/bath', temperature: 21.4, battery: null, time: '2024-05-01T10:15:00.000Z' },
      { device: 'valve', temp: 19, humidity: null },
    ],
    rejected: [],
  });
});

test('availability and an empty state are no readings, but a lamp that is on is one', () => {
  const found = feed(openDevice(zigbee2Mqtt), ['{"state":"offline"}', 'online', '{}', '{"state":"ON"}']);
  expect(found).toMatchObject({ rows: [{ state: 'ON' }], rejected: [] });
});

test('tells the topics of readings from the rest', () => {
  const others = ['bridge/state', 'bridge/response/restart', 'a/b/availability', 'a/set', 'a/set/state', 'a/get'];
  const names = ['a', 'garden/bridge/lamp', 'set', 'sunset', ...others];
  expect(names.filter((name) => zigbee2Mqtt.ignores(`zigbee2mqtt/${name}`))).toEqual(others);
});

test('with output: attribute, each value is a reading', () => {
  const opened = openDevice(zigbee2Mqtt, { output: 'attribute' });
  expect(feed(opened, [['zigbee2mqtt/a/b/temperature', '4.5'], '4.5'])).toMatchObject({
    rows: [{ device: 'a/b', temp: '4.5', humidity: null }],
    rejected: ['bad-topic'],
  });
});

test('survives fuzzing', () => expectToSurviveFuzzing(() => openDevice(zigbee2Mqtt), SAMPLES));
