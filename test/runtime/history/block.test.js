import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exactly, OVERFLOW, widened } from '../../../runtime/estimates/estimate.ts';
import { BlockWriter, readBlock } from '../../../runtime/history/block.ts';
import { Pools } from '../../../runtime/pools.ts';
import { Budget } from '../../../runtime/state/memory.ts';

const COLUMNS = [
  { name: 'n', type: 'INT' },
  { name: 'x', type: 'REAL' },
  { name: 'tag', type: 'TEXT' },
];

function packed(records, pools = new Pools(new Budget())) {
  const writer = new BlockWriter(COLUMNS);
  for (const [time, record] of records.entries())
    writer.add(Float64Array.of(time, 1, ...record.map((value) => pools.texts.encode(value))), 0, pools);
  return writer.pack();
}

function unpacked(bytes, wanted) {
  const pools = new Pools(new Budget());
  pools.texts.intern('so that no handle is the same as it was');
  const { columns, rows } = readBlock(bytes, pools, wanted);
  const stride = 2 + columns.length;
  return Array.from({ length: rows.length / stride }, (_, row) =>
    columns.map(({ type }, index) => pools.texts.decode(rows[row * stride + 2 + index], type)),
  );
}

test('any values come back as they went in', () => {
  const real = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
  const record = fc.tuple(fc.option(fc.maxSafeInteger()), fc.option(real), fc.option(fc.string({ unit: 'binary' })));
  const comesBack = (records) => void expect(unpacked(packed(records))).toEqual(records);
  fc.assert(fc.property(fc.array(record), comesBack), { seed: 1 });
});

test('columns are found by name, and one that is new or no longer fits is NULL', () => {
  const wanted = [
    { name: 'TAG', type: 'TEXT' },
    { name: 'added', type: 'REAL' },
    { name: 'x', type: 'TEXT' },
    { name: 'n', type: 'REAL' },
  ];
  expect(unpacked(packed([[7, 1.5, 'a']]), wanted)).toEqual([['a', null, null, 7]]);
});

test('an estimate keeps its bounds, and the overflow its mark', () => {
  const [before, after] = [new Pools(new Budget()), new Pools(new Budget())];
  const estimate = widened(exactly(20), 'sampling', 1, Infinity, 0.05);
  const { rows } = readBlock(packed([[OVERFLOW, before.estimates.wrap(estimate), OVERFLOW]], before), after);
  expect([rows[2], after.estimates.open(rows[3]), rows[4]]).toEqual([OVERFLOW, estimate, OVERFLOW]);
});
