import { expect, test } from 'vitest';
import { espHome } from '../../../../drivers/devices/home/esphome.ts';
import { expectToSurviveFuzzing, feed, openDevice } from '../../../support/decode.js';

const FRIDGE = 'cellar/sensor/fridge_temperature/state';

const read = (...frames) => feed(openDevice(espHome), frames);

test.each([
  [FRIDGE, '4.3', { device: 'cellar', sensor: 'fridge_temperature', value: '4.3', temp: '4.3', humidity: null }],
  ['a/b/sensor/bath_humidity/state', '61', { device: 'a/b', component: 'sensor', temp: null, humidity: '61' }],
  ['cellar/sensor/attempts/state', '3', { value: '3', temp: null }],
  ['cellar/binary_sensor/door/state', 'ON', { sensor: 'door', value: 1, state: 'ON' }],
  ['cellar/binary_sensor/temp_alarm/state', 'OFF', { value: 0, temp: null }],
  ['cellar/sensor/link/state', 'online', { value: null, state: 'online' }],
  ['my/own/temp', '-1.5', { device: 'my/own', sensor: 'temp', component: null, temp: '-1.5' }],
])('reads %s %s', (topic, payload, row) => {
  expect(read([topic, payload])).toMatchObject({ rows: [row], rejected: [] });
});

test.each(['nan', 'NaN', 'None', 'unavailable', ''])('%j is no value', (payload) => {
  expect(read([FRIDGE, payload]).rows).toMatchObject([{ value: null, state: null, temp: null }]);
});

test('with no topic, only a value is a reading', () => {
  expect(read('4.3', 'offline', 'some/other/topic 7')).toMatchObject({
    rows: [{ sensor: null, value: '4.3' }],
    rejected: ['bad-line'],
  });
});

test('tells the topics of readings from the rest', () => {
  const others = ['cellar/status', 'cellar/debug', 'cellar/switch/a/command', 'zigbee2mqtt/lamp/set/state'];
  expect([FRIDGE, 'cellar/sensor/status/state', 'my/own', ...others].filter(espHome.ignores)).toEqual(others);
});

test('survives fuzzing', () => expectToSurviveFuzzing(() => openDevice(espHome), [[FRIDGE, '4.3'], 'ON']));
