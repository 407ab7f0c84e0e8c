import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeEpc } from '../../../drivers/emulators/epc.ts';
import { EPC_FUNCTIONS } from '../../../runtime/functions/epc.ts';
import { compile, Engine } from '../../../runtime/index.ts';

const engine = new Engine(compile(''), { onResult() {} });

function partsOf(hex) {
  const calls = Object.keys(EPC_FUNCTIONS).map((name) => `${name}('${hex}') AS "${name.slice(4).toLowerCase()}"`);
  return engine.ask(`SELECT ${calls.join(', ')}`).results[0].row;
}

test.each([
  // The examples in annex E of the Tag Data Standard, as other decoders' tests quote them.
  ['3074257BF7194E4000001A85', 'sgtin-96:3.0614141.812345.6789', { gtin: '80614141123458' }],
  [
    '3674257BF6B7A659B2C2BF100000000000000000000000000000',
    'sgtin-198:3.0614141.712345.32a%2Fb',
    { gtin: '70614141123451' },
  ],
  ['3174257BF4499602D2000000', 'sscc-96:3.0614141.1234567890', { sscc: '106141412345678908' }],
  ['3374257BF40C0E400000162E', 'grai-96:3.0614141.12345.5678', {}],
  ['3774257BF40C0E59B2C2BF1000000000000000000000', 'grai-170:3.0614141.12345.32a%2Fb', {}],
  ['3474257BF40000000000162E', 'giai-96:3.0614141.5678', {}],
  ['3874257BF59B2C2BF10000000000000000000000000000000000', 'giai-202:3.0614141.32a%2Fb', {}],
  // Other partitions, and the ends of the ranges.
  ['30C579D5D4ADB60000000000', 'sgtin-96:6.50712192365.88.0', { gtin: '85071219236581' }],
  ['303435FC8803D056D15B963F', 'sgtin-96:1.0884514.003905.98001720895', { gtin: '00884514039059' }],
  ['3154257BF4499602D2000000', 'sscc-96:2.0614141.1234567890', { sscc: '106141412345678908' }],
  ['31003932449F003039000000', 'sscc-96:0.061414123456.12345', { sscc: '106141412345623458' }],
  ['31583BF982DFDC1C35000000', 'sscc-96:2.061414.12345678901', { sscc: '106141423456789018' }],
  ['33B4257BF40C0E4000000190', 'grai-96:5.0614141.12345.400', {}],
  ['3300393243FF743FFFFFFFFF', 'grai-96:0.061414113245..274877906943', {}],
  ['3434257BF400000000BC6038', 'giai-96:1.0614141.12345400', {}],
  ['3434257BF400000000000000', 'giai-96:1.0614141.0', {}],
])('%s is %s', (hex, uri, keys) => {
  expect(partsOf(hex)).toMatchObject({ tag_uri: `urn:epc:tag:${uri}`, gtin: null, sscc: null, ...keys });
  expect(encodeEpc(uri)).toBe(hex);
});

test('each part has a function, and keeps its leading zeros', () => {
  expect(partsOf('0x303435fc8803d056d15b963f')).toEqual({
    scheme: 'sgtin',
    uri: 'urn:epc:id:sgtin:0884514.003905.98001720895',
    tag_uri: 'urn:epc:tag:sgtin-96:1.0884514.003905.98001720895',
    gtin: '00884514039059',
    sscc: null,
    company: '0884514',
    reference: '003905',
    serial: '98001720895',
    filter: 1,
  });
  expect(partsOf('3154257BF4499602D2000000')).toMatchObject({ reference: '1234567890', serial: null });
  expect(partsOf('3674257BF6B7A659B2C2BF1000000000000000000000000000').serial).toBe('32a/b');
});

test.each([
  ['a factory number', 'E28068900000500E88C6A4A7'],
  ['a card', '0C000621A5'],
  ['nothing', ''],
  ['what is not hex', '3074257BF7194E4000001A8G'],
  ['too few bits', '3674257BF6B7A659B2C2BF10'],
  ['too many bits', '3074257BF7194E4000001A850000'],
  ['partition 7', '307C257BF7194E4000001A85'],
  ['a company prefix with a digit too many', '3077FFFFFF194E4000001A85'],
  ['an asset type where there is no room for one', '3300393243FF747FFFFFFFFF'],
  ['reserved bits that are set', '3154257BF4499602D2000001'],
  ['characters after the end of a serial', '3674257BF6B7A659B2C2BF100000000410000000000000000000'],
])('%s gives NULL', (_, hex) => {
  expect(new Set(Object.values(partsOf(hex)))).toEqual(new Set([null]));
});

test('whatever decodes is encoded to the same bits again', () => {
  const header = fc.constantFrom('30', '31', '33', '34');
  let decodedCount = 0;
  const property = fc.property(header, fc.uint8Array({ minLength: 11, maxLength: 11 }), (start, bytes) => {
    const hex = start + Buffer.from(bytes).toString('hex').toUpperCase();
    const uri = EPC_FUNCTIONS.EPC_TAG_URI.evaluate(hex);
    if (uri === undefined) return;
    decodedCount++;
    expect(encodeEpc(uri)).toBe(hex);
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
  expect(decodedCount).toBeGreaterThan(200);
});

test.each(['giai-202:0.061414.a.b%25%22%3F', 'sgtin-198:0.061414123456.1.ABCDEFGHIJ.123456789'])(
  '%s survives',
  (uri) => {
    expect(partsOf(encodeEpc(uri)).tag_uri).toBe(`urn:epc:tag:${uri}`);
  },
);

test.each([
  'gid-96:1.2.3',
  'sgtin-96:3.06141.812345.1',
  'sgtin-96:3.0614141.81234.1',
  'sgtin-96:3.0614141.812345',
  'sgtin-96:3.0614141.812345.007',
  'sgtin-96:3.0614141.812345.274877906944',
])('no tag is made for %s', (uri) => {
  expect(() => encodeEpc(uri)).toThrow(RangeError);
});
