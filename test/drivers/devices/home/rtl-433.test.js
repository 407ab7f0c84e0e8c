import { expect, test } from 'vitest';
import { rtl433 } from '../../../../drivers/devices/home/rtl-433.ts';
import { expectToSurviveFuzzing, feed, openDevice } from '../../../support/decode.js';

const SAMPLES = [
  '{"time" : "2021-03-03 10:19:53", "model" : "inFactory-TH", "id" : 195, "channel" : 1, "battery_ok" : 1, "temperature_F" : 73.200, "humidity" : 55, "mic" : "CRC"}',
  '{"time" : "@0.215780s", "model" : "Acurite-Tower", "id" : 9884, "channel" : "B", "battery_ok" : 0, "temperature_C" : 22.800, "humidity" : 66}',
  '{"time" : "@0.125572s", "model" : "Acurite-986", "id" : 4268, "channel" : "1R", "battery_ok" : 0, "temperature_F" : -5.000, "status" : 1, "mic" : "CRC"}',
];

function read(events, settings) {
  const frames = events.map((event) => JSON.stringify({ model: 'M', ...event }));
  return feed(openDevice(rtl433, settings), frames);
}

test('an event is a reading in °C', () => {
  expect(feed(openDevice(rtl433), SAMPLES).rows).toMatchObject([
    { sensor: 'inFactory-TH/1/195', temp: 22.889, temperature_F: 73.2, humidity: 55, battery_ok: 1, mic: 'CRC' },
    { sensor: 'Acurite-Tower/B/9884', temp: 22.8, temperature_F: 73.04, humidity: 66, battery_ok: 0 },
    { sensor: 'Acurite-986/1R/4268', temperature_C: -20.556, humidity: null, battery_ok: 0 },
  ]);
});

test.each([
  [
    { sensor_id: 0, battery: 'OK' },
    { sensor: 'M/0', id: 0, channel: null, battery_ok: 1 },
  ],
  [
    { id: 5, rid: 166, battery: 'LOW' },
    { sensor: 'M/166', id: 5, battery_ok: 0 },
  ],
  [
    { ' id ': 142, ' battery_ok ': 0.8 },
    { id: 142, battery_ok: 0.8 },
  ],
  [{ battery_low: 1 }, { sensor: 'M', battery_ok: 0 }],
  [
    { battery: 0, temperature: 54.1, rain: 3 },
    { battery_ok: null, temperature: null, rain_mm: null, rain: 3 },
  ],
  [
    { rain_in: 1, wind_avg_km_h: 36, gust_speed_mph: 10 },
    { rain_mm: 25.4, wind_avg_m_s: 10, wind_max_m_s: 4.47 },
  ],
  [
    { direction_deg: '90', temperature_F: null },
    { wind_dir_deg: 90, temp: null },
  ],
])('reads %j', (event, row) => {
  expect(read([event]).rows).toMatchObject([row]);
});

test("the receiver's own reports are no readings", () => {
  const frames = ['{"src":"SDR","lvl":4,"msg":"Tuned"}', '{"enabled":9,"frames":{"count":0}}', 'online', '{"a":1}'];
  expect(feed(openDevice(rtl433), frames)).toMatchObject({ rows: [], rejected: ['unknown-event'] });
  const others = ['rtl_433/pi/devices/M/1/humidity', 'rtl_433/pi/states', 'rtl_433/pi/availability'];
  expect(['rtl_433/pi/events', 'home/devices/radio/events', ...others].filter(rtl433.ignores)).toEqual(others);
});

test.each([
  ['dates', (second) => `2024-05-01 10:15:${String(second).padStart(2, '0')}`],
  ['Unix times', (second) => String(1_700_000_000 + second)],
  ['places in a recording', (second) => `@${second}.250000s`],
])('repeats are dropped on request, by their %s', (_, timeAt) => {
  const events = [
    { time: timeAt(0), id: 1, humidity: 50, sequence_num: 0, rssi: -1 },
    { time: timeAt(0), id: 2, humidity: 50 },
    { time: timeAt(1), id: 1, humidity: 50, sequence_num: 1, rssi: -2 },
    { time: timeAt(1), id: 1, humidity: 51 },
    { time: timeAt(16), id: 1, humidity: 51 },
  ];
  expect(read(events).rows).toHaveLength(5);
  expect(read(events, { dropRepeats: true }).rows).toMatchObject(events.toSpliced(2, 1));
});

test('with no time, nothing is taken for a repeat', () => {
  const { rows, warnings } = read([{ id: 1 }, { id: 1 }], { dropRepeats: true });
  expect([rows.length, warnings[0]]).toEqual([2, expect.stringContaining('no time')]);
});

test('only the last few events are remembered', () => {
  const events = Array.from({ length: 100 }, (_, id) => ({ time: '@1s', id }));
  expect(read([...events, events[99], events[0]], { dropRepeats: true }).rows).toHaveLength(101);
});

test('survives fuzzing', () => expectToSurviveFuzzing(() => openDevice(rtl433), SAMPLES));

test('survives fuzzing, and deep nesting, while it drops repeats', () => {
  const deep = `{"model":"M","time":1,"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}`;
  expect(feed(openDevice(rtl433, { dropRepeats: true }), [deep]).rows).toHaveLength(1);
  expectToSurviveFuzzing(() => openDevice(rtl433, { dropRepeats: true }), [...SAMPLES, '{"model":"M"}']);
});
