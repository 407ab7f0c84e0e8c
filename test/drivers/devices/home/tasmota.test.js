import { expect, test } from 'vitest';
import { tasmota } from '../../../../drivers/devices/home/tasmota.ts';
import { expectToSurviveFuzzing, feed, openDevice } from '../../../support/decode.js';

const SAMPLES = [
  '{"Time":"2021-01-13T23:58:41","DS18B20":{"Id":"030597946B04","Temperature":20.9},"TempUnit":"C"}',
  '{"Time":"2021-01-02T09:09:44","DS18B20-1":{"Id":"00000566CC39","Temperature":13.3},"DS18B20-2":{"Id":"0000059352D4","Temperature":1.2},"DS18B20-3":{"Id":"000005937C90","Temperature":22.5},"TempUnit":"C"}',
  '{"Time":"2023-08-20T11:09:47","DS18B20":{"Id":"3CE10457A8F9","Temperature":27.9},"BME280":{"Temperature":27.8,"Humidity":54.5,"DewPoint":17.8,"Pressure":1018.0},"BH1750":{"Illuminance":171},"PressureUnit":"hPa","TempUnit":"C"}',
  '{"Time":"2019-01-10T18:23:24","PN532":{"UID":"94D8FC5F", "DATA":""}}',
].map((payload) => ['tele/cellar/SENSOR', payload]);

const read = (...frames) => feed(openDevice(tasmota), frames);

test('each sensor of a message is a reading', () => {
  expect(read(...SAMPLES)).toMatchObject({
    rows: [
      { device: 'cellar', sensor: '030597946B04', name: 'DS18B20', temp: 20.9, time: '2021-01-13T23:58:41' },
      { sensor: '00000566CC39', name: 'DS18B20-1', temp: 13.3 },
      { sensor: '0000059352D4', temp: 1.2 },
      { sensor: '000005937C90', temp: 22.5 },
      { sensor: '3CE10457A8F9', temp: 27.9, humidity: null },
      { sensor: 'BME280', temperature: 27.8, humidity: 54.5, DewPoint: 17.8, pressure: 1018 },
      { sensor: 'BH1750', temp: null, Illuminance: 171 },
      { sensor: 'PN532', UID: '94D8FC5F' },
    ],
    rejected: [],
  });
});

test.each([
  ['mmHg', 760, 1013.25],
  ['inHg', 30, 1015.917],
])('°F and %s become °C and hPa, and a missing value stays missing', (PressureUnit, Pressure, pressure) => {
  const failed = [null, 'nan', ''].map((Temperature, index) => [`DHT11-${index}`, { Temperature }]);
  const sensors = { BME280: { Temperature: 32, DewPoint: -40, Humidity: 50, Pressure }, ...Object.fromEntries(failed) };
  expect(read(JSON.stringify({ ...sensors, TempUnit: 'F', PressureUnit })).rows).toMatchObject([
    { temp: 0, Temperature: 0, DewPoint: -40, humidity: 50, pressure },
    { temp: null },
    { temp: 'nan' },
    { temp: '' },
  ]);
});

test('switches, bridged devices and answers to Status 10 are read', () => {
  const { rows } = read(
    ['home/attic/tele/SENSOR', '{"Switch1":"ON","ZbReceived":{"0x4773":{"Name":"Loft","Temperature":9}}}'],
    ['stat/shed/STATUS10', '{"StatusSNS":{"Time":"1970-01-01T00:00:09","AM2301":{"Temperature":3}}}'],
  );
  expect(rows).toMatchObject([
    { device: 'home/attic', sensor: 'Switch1', State: 'ON' },
    { sensor: 'Loft', temp: 9 },
    { device: 'shed', sensor: 'AM2301', temp: 3 },
  ]);
});

test.each(['Online', 'Offline', '{"Time":"2021-01-13T23:58:41"}', '{"Uptime":"0T00:05:00","Wifi":{"RSSI":80}}'])(
  '%s is no reading, even with no topic to say so',
  (payload) => {
    expect(read(payload)).toMatchObject({ rows: [], rejected: [], signs: [['idle', undefined]] });
  },
);

test('tells the topics of readings from the rest', () => {
  const others = ['tele/a/LWT', 'a/tele/STATE', 'stat/a/STATUS11', 'cmnd/a/Power', 'tasmota/discovery/AB12/sensors'];
  expect(['tele/a/SENSOR', 'stat/a/STATUS8', 'my/own', ...others].filter(tasmota.ignores)).toEqual(others);
});

test('rejects what is not a message of its kind', () => {
  const crowd = Object.fromEntries(Array.from({ length: 101 }, (_, index) => [`S${index}`, {}]));
  expect(read('{"a":', '[1]', 'null', JSON.stringify(crowd), ' '.repeat(2 ** 21)).rejected).toEqual([
    'bad-json',
    'not-an-object',
    'not-an-object',
    'too-long',
    'too-long',
  ]);
});

test('survives fuzzing', () => expectToSurviveFuzzing(() => openDevice(tasmota), SAMPLES));
