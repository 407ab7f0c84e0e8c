import { expect, test } from 'vitest';
import { modbus } from '../../../../drivers/devices/modbus/modbus.ts';
import { hex } from '../../../support/decode.js';

const mapOf = (registers) => modbus.settings.parse({ registers }).groups[0].map;

test.each([
  [{}, 'FF33', -205],
  [{ type: 'uint16', scale: 0.1 }, 'FF33', 6533.1],
  [{ scale: 0.1 }, '012F', 30.3],
  [{ scale: 0.1, offset: -40 }, '0191', 0.1],
  [{ scale: 0.0625 }, 'FF5E', -10.125],
  [{ order: 'BADC' }, '3101', 305],
  [{ type: 'int32' }, 'FFFE1DC0', -123_456],
  [{ type: 'uint32', order: 'CDAB' }, '56781234', 0x12345678],
  [{ type: 'uint32', order: 'BADC' }, '34127856', 0x12345678],
  [{ type: 'uint32', order: 'DCBA' }, '78563412', 0x12345678],
  [{ type: 'float32' }, '4366199A', 230.1],
  [{ type: 'float32', scale: 0.001 }, '4366199A', 0.2301],
  [{ type: 'float32', scale: 2 }, '7FC00000', Number.NaN],
  [{ type: 'float64', order: 'CDAB' }, '0000000080004035', 21.5],
  [{ type: 'uint64' }, '0020000000000001', 2n ** 53n + 1n],
  [{ type: 'int64', scale: 0.5 }, 'FFFFFFFFFFFFFFFD', -1.5],
  [{ bit: 15 }, '8000', true],
  [{ bit: 0 }, '8000', false],
  [{ missing: '0x8000', scale: 0.1 }, '8000', null],
  [{ missing: -32_768 }, '8000', null],
  [{ missing: -32_768 }, '0000', 0],
  [{ function: 1 }, '01', true],
])('%j reads %s', (point, data, value) => {
  const map = mapOf({ x: { register: 7, ...point } });
  expect(map.read(map.spans[0], hex(data))).toEqual({ x: value });
});

test('neighbours share a request, up to the most that one may ask for, and gaps are not read', () => {
  const floats = Array.from({ length: 63 }, (_, index) => [`f${index}`, { register: index * 2, type: 'float32' }]);
  const others = { far: { register: 200 }, flag: { register: 200, bit: 1 }, input: { register: 201, function: 4 } };
  expect(mapOf({ ...others, ...Object.fromEntries(floats) }).spans.map(Object.values)).toEqual([
    [3, 0, 124],
    [3, 124, 2],
    [3, 200, 1],
    [4, 201, 1],
  ]);
});

test('the fields on offer follow the map', () => {
  const registers = { n: { register: 0 }, volts: { register: 1, scale: 0.1 }, on: { register: 0, function: 2 } };
  expect(modbus.offers(modbus.settings.parse({ registers }))).toEqual({
    address: 'INT',
    sensor: 'INT',
    n: 'INT',
    volts: 'REAL',
    on: 'BOOLEAN',
  });
});

const x = { register: 1 };

test.each([
  [{}, 'registers'],
  [{ registers: {} }, 'registers'],
  [{ registers: { x }, function: 6 }, 'function'],
  [{ registers: { x: { ...x, function: 16 } } }, 'registers.x.function'],
  [{ registers: { x }, addresses: 0 }, 'addresses.0'],
  [{ registers: { x }, addresses: [2, 2] }, 'addresses'],
  [{ registers: { x }, also: [{ addresses: 1, registers: { x } }] }, 'also.0.addresses'],
  [{ registers: { Address: x } }, 'registers.Address'],
  [{ registers: { x: { register: 65_535, type: 'int32' } } }, 'registers.x'],
  [{ registers: { x: { ...x, function: 1, type: 'float32' } } }, 'registers.x'],
  [{ registers: { x }, every: 5 }, 'every'],
])('refuses %j', (settings, path) => {
  expect(modbus.settings.safeParse(settings).error.issues[0].path.join('.')).toBe(path);
});
