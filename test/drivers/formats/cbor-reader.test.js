import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createCborDecoder as cbor } from '../../../drivers/formats/cbor.ts';
import { readCbor } from '../../../drivers/formats/cbor-reader.ts';
import { encodeCbor } from '../../../drivers/results/cbor.ts';
import { decode, expectToSurviveFuzzing, hex, openFormat } from '../../support/decode.js';

test.each([
  ['1b000000e8d4a51000', 1e12],
  ['3903e7', -1000],
  ['3bffffffffffffffff', -(2n ** 64n)],
  ['c249010000000000000000', 2n ** 64n],
  ['c349010000000000000000', -(2n ** 64n) - 1n],
  ['c48221196ab3', 273.15],
  ['c5822003', 1.5],
  ['f90001', 2 ** -24],
  ['f97bff', 65_504],
  ['f9fc00', -Infinity],
  ['f97e00', Number.NaN],
  ['fa47c35000', 100_000],
  ['f7', null],
  ['c1fb41d452d9ec200000', new Date(1_363_896_240_500)],
  ['d9d9f7d8206161', 'a'],
  ['7f61616162ff', 'ab'],
  ['5f41014102ff', hex('0102')],
  ['bf61619f01ff2002ff', { a: [1], '-1': 2 }],
])('%s is %s', (bytes, value) => {
  expect(readCbor(hex(bytes))).toEqual(value);
});

test('what an independent encoder writes is read back', () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    const plain = JSON.parse(JSON.stringify(value));
    expect(JSON.stringify(readCbor(encodeCbor(plain)))).toBe(JSON.stringify(plain));
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

/** Each list holds the one inside it twice, the second time by reference. */
const doubling = Array.from({ length: 23 }).reduce(
  (inner, _, level) => `d81c82${inner}d81d${(23 - level).toString(16).padStart(2, '0')}`,
  'd81c820101',
);

test.each([
  ['deep lists', '81'.repeat(100_000)],
  ['deep tags', 'c6'.repeat(100_000)],
  ['a huge list', '9bffffffffffffffff01'],
  ['a huge map', 'bb00000000ffffffff0101'],
  ['a huge string', '7bffffffffffffffff61'],
  ['a huge number', `c25a00010000${'ff'.repeat(65_536)}`],
  ['references that double', `c48200${doubling}`],
  ['a list with no end', '9f01'],
  ['a stray end', 'ff'],
  ['a list for a key', 'a18001'],
])('rejects %s', (_, bytes) => {
  expect(decode(cbor, { temp: 'REAL' }, [hex(bytes)])).toMatchObject({ rows: [], rejected: ['bad-cbor'] });
});

test('survives fuzzing', () => {
  const samples = [encodeCbor([{ probes: [{ temp: 1.5 }], tag: 2n ** 70n }]), hex('bf63746167c48221196ab3ff')];
  expectToSurviveFuzzing(() => openFormat(cbor, { tag: 'TEXT', 'probes[0].temp': 'REAL' }), samples);
});
