import { describe, expect, test } from 'vitest';
import { createCborDecoder } from '../../../drivers/formats/cbor.ts';
import { createJsonDecoder } from '../../../drivers/formats/json.ts';
import { encodeCbor } from '../../../drivers/results/cbor.ts';
import { decode } from '../../support/decode.js';

describe.each([
  ['JSON', createJsonDecoder, JSON.stringify],
  ['CBOR', createCborDecoder, encodeCbor],
])('%s', (_, create, encode) => {
  const read = (paths, documents, records) =>
    decode(
      (fields, readings) => create(fields, readings, records),
      Object.fromEntries(paths.map((path) => [path, 'REAL'])),
      documents.map((document) => encode(document)),
    );

  test.each([
    ['probes[1].temp', 2],
    ['Probes.0.TEMP', 1],
    ['$.probes[-1].temp', 2],
    ['grid[1][0]', 5],
    ['air.pm2.5', 7],
    ['[v1.2].x', 8],
    ['probes[2].temp', undefined],
    ['probes.length', undefined],
    ['id.x', undefined],
  ])('the path %s gives %s', (path, value) => {
    const document = {
      id: 0,
      probes: [{ temp: 1 }, { temp: 2 }],
      grid: [[4], [5]],
      air: { 'pm2.5': 7 },
      'v1.2': { x: 8 },
    };
    expect(read(['id', path], [document]).rows).toEqual([[0, value]]);
  });

  test('with indices for fields, a list is a reading', () => {
    expect(
      read(
        ['[0]', '[1]'],
        [
          [1, 2],
          [[3, 4], [5]],
        ],
      ).rows,
    ).toEqual([
      [1, 2],
      [3, 4],
      [5, undefined],
    ]);
  });

  test('a reading takes what it lacks from its envelope, and $ asks the envelope alone', () => {
    const envelope = { id: 9, time: 100, data: { site: 3, list: [{ id: 1, time: null }, { id: 2 }] } };
    expect(read(['id', '$.id', 'time', 'data.site'], [envelope], 'data.list').rows).toEqual([
      [1, 9, null, 3],
      [2, 9, 100, 3],
    ]);
  });

  test('a bare item of a nested list is its value, and envelopes may come as a list', () => {
    const envelopes = [
      { id: 1, list: [4, null] },
      { id: 2, list: { value: 6 } },
    ];
    expect(read(['id', 'value'], [envelopes], 'list').rows).toEqual([
      [1, 4],
      [1, null],
      [2, 6],
    ]);
  });

  test('an empty list is a sign of life, and a missing one is rejected', () => {
    expect(read(['id'], [{ id: 1, list: [] }, { id: 1 }, { list: [{}, { id: 2 }] }], 'list')).toMatchObject({
      rows: [[2]],
      signs: [['idle', undefined]],
      rejected: ['no-records', 'no-fields'],
    });
  });
});

test('numbers in TEXT fields keep their digits in a nested list and in its envelope', () => {
  const create = (fields, readings) => createJsonDecoder(fields, readings, 'reads');
  const frame = '{"reader":1.10,"reads":[[],{"tag":9007199254740993}]}';
  expect(decode(create, { reader: 'TEXT', tag: 'TEXT' }, [frame])).toMatchObject({
    rows: [['1.10', '9007199254740993']],
    rejected: ['not-an-object'],
  });
});
