import { decode, Encoder } from 'cbor-x';
import { describe, expect, test } from 'vitest';
import { Pools } from '../../../runtime/pools.ts';
import { Blocks } from '../../../runtime/state/blocks.ts';
import { Account, Budget } from '../../../runtime/state/memory.ts';
import { Distinct } from '../../../runtime/synopses/distinct.ts';
import { HeavyHitters } from '../../../runtime/synopses/heavy-hitters.ts';
import { Quantile } from '../../../runtime/synopses/quantile.ts';
import { Reservoir } from '../../../runtime/synopses/reservoir.ts';
import { Random } from '../../../sim/random.ts';
import { timeline } from '../../support/engine.js';
import { missesAllowed } from '../../support/load.js';

const SEEDS = Array.from({ length: 200 }, (_, seed) => seed + 1);
const cbor = new Encoder({ useRecords: false, tagUint8Array: false });

/** One state of a synopsis, in an engine of its own. */
function filled(Kind, values, ...settings) {
  const account = new Account();
  const { texts, estimates } = new Pools(new Budget());
  const context = { texts, estimates, blocks: new Blocks(account), precision: { exactMax: Infinity } };
  const synopsis = new Kind(context, typeof values[0] === 'string' ? 'TEXT' : 'REAL', ...settings);
  const state = new Float64Array(2);
  const add = (list, at) => list.map((value) => synopsis.addValue(state, at, texts.encode(value), 1));
  add(values, 0);
  return {
    account,
    estimate: () => synopsis.estimate(state, 0),
    list: () => JSON.parse(texts.text(synopsis.estimate(state, 0).value)),
    encoded: () => decode(cbor.encode(synopsis.encode(state, 0))),
    absorb: (encoded) => synopsis.mergeEncoded(state, 0, encoded),
    mergeWith(others) {
      add(others, 1);
      synopsis.merge(state, 0, state, 1);
      synopsis.release(state, 1);
      return this;
    },
  };
}

function percentile(values, fraction) {
  const sorted = Float64Array.from(values).sort();
  const rank = fraction * (sorted.length - 1);
  return sorted[Math.floor(rank)] + (sorted[Math.ceil(rank)] - sorted[Math.floor(rank)]) * (rank % 1);
}

describe('a quantile', () => {
  const SHAPES = [
    (random) => random.normal(-18, 3),
    (random) => random.normal(0, 5),
    (random) => Math.exp(random.normal(0, 3)),
  ];

  test('is always within its bounds, and within 1% of the truth', () => {
    for (const seed of SEEDS) {
      const random = new Random(seed);
      const values = Array.from({ length: 2001 }, () => SHAPES[seed % 3](random));
      const fraction = [0, 0.01, 0.5, 0.95, 1][seed % 5];
      const truth = percentile(values, fraction);
      const { value, low, high, risk } = filled(Quantile, values.slice(0, 300), fraction, 512)
        .mergeWith(values.slice(300))
        .estimate();
      expect([low <= truth && truth <= high, risk, Math.abs(value / truth - 1) < 0.01]).toEqual([true, 0, true]);
    }
  });

  test('is exact while it has few different values, and with no limit on those however many there are', () => {
    const random = new Random(1);
    const coarse = Array.from({ length: 20_000 }, () => Math.round(random.normal(0, 30)));
    const fine = coarse.map((value) => value + Math.round(300 * random.uniform()) / 300);
    expect(filled(Quantile, coarse, 0.9, 512).estimate()).toMatchObject({ value: percentile(coarse, 0.9), methods: 0 });
    expect(filled(Quantile, fine, 0.9, Infinity).mergeWith(fine).estimate()).toMatchObject({
      value: percentile([...fine, ...fine], 0.9),
      methods: 0,
    });
  });

  test('of values across 600 decades keeps its size and its bounds', () => {
    const values = Array.from({ length: 30_001 }, (_, index) => (-1) ** index * 10 ** (index / 50 - 300));
    const sketch = filled(Quantile, values, 0.8, 512);
    const { low, high } = sketch.estimate();
    expect([low <= percentile(values, 0.8), percentile(values, 0.8) <= high, sketch.account.bytes < 140_000]).toEqual([
      true,
      true,
      true,
    ]);
  });
});

test('a distinct count has a typical error under 2%, and bounds that hold as often as they say', () => {
  const errors = SEEDS.map((seed) => {
    const count = [300, 3000, 11_000, 20_000][seed % 4];
    const values = Array.from({ length: count }, (_, index) =>
      seed % 8 === 1 ? `tag ${seed} ${index}` : seed * 1e6 + index,
    );
    const { value, low, high, risk } = filled(Distinct, values.slice(0, 200), 0)
      .mergeWith(values.slice(100))
      .estimate();
    return { squared: (value / count - 1) ** 2, isMiss: count < low || count > high, risk };
  });
  expect(Math.sqrt(errors.reduce((sum, { squared }) => sum + squared, 0) / SEEDS.length)).toBeLessThan(0.02);
  expect(errors.filter(({ isMiss }) => isMiss).length).toBeLessThanOrEqual(
    missesAllowed(SEEDS.length, 1 - errors[0].risk),
  );
});

test('heavy hitters are found among many others, with counts that bracket the truth', () => {
  for (const seed of SEEDS) {
    const random = new Random(seed);
    const values = Array.from({ length: 2400 }, () =>
      random.uniform() < 0.2 ? Math.floor(3 * random.uniform()) : 9 + random.uniform(),
    );
    const top = filled(HeavyHitters, values.slice(0, 1200), 3).mergeWith(values.slice(1200)).list();
    const holds = ({ value, count, high }) =>
      ((truth) => value < 3 && count <= truth && truth <= high)(values.filter((other) => other === value).length);
    expect(top.map(holds)).toEqual([true, true, true]);
  }
});

test('a sample gives every value the same chance, also when unequal ones are merged', () => {
  const tenths = new Array(10).fill(0);
  for (const seed of SEEDS) {
    const values = Array.from({ length: 500 }, (_, index) => index + seed / 1000);
    for (const value of filled(Reservoir, values.slice(0, 50), 20).mergeWith(values.slice(50)).list())
      tenths[Math.floor(value / 50)]++;
  }
  // The 99.9% point of chi-squared with nine degrees of freedom.
  expect(tenths.reduce((sum, count) => sum + (count - 400) ** 2 / 400, 0)).toBeLessThan(27.9);
});

describe.each([
  ['quantile', Quantile, (index) => index - 99.5, [0.3, 512]],
  ['distinct count', Distinct, (index) => `tag ${index}`, [0]],
  ['heavy hitters', HeavyHitters, (index) => `tag ${index % 7 === 0 ? 0 : index}`, [5]],
  ['sample', Reservoir, (index) => `tag ${index}`, [300]],
])('the encoded %s', (_, Kind, valueAt, settings) => {
  const values = (from, to) => Array.from({ length: to - from }, (_, index) => valueAt(from + index));
  const resultOf = (state) => (Kind === Quantile || Kind === Distinct ? state.estimate() : state.list());

  test.each([20, 2000])('of %i values merges through CBOR in another engine as it would at home', (count) => {
    const [there, here] = [0, 1].map(() => filled(Kind, values(0, 10), ...settings));
    expect(there.absorb(filled(Kind, values(10, count), ...settings).encoded())).toBe(true);
    if (Kind === Reservoir && count > 300) expect(new Set(there.list()).size).toBe(300);
    else expect(resultOf(there)).toEqual(resultOf(here.mergeWith(values(10, count))));
  });

  test('is refused whole if any part is malformed', () => {
    const state = filled(Kind, values(0, 10), ...settings);
    const [before, good] = [resultOf(state), filled(Kind, values(10, 2000), ...settings).encoded()];
    for (const part of Object.keys(good))
      for (const bad of [undefined, 'text', [null], new Uint8Array(3)])
        expect(state.absorb({ ...good, [part]: bad }), part).toBe(false);
    expect(resultOf(state)).toEqual(before);
  });
});

test.each(['', '[RANGE 1 MINUTE]', '[ROWS 9]', '[RANGE 1 MINUTE SLIDE 10 SECONDS]'])(
  'in SQL over R %s, a few values give exact results',
  (window) => {
    const story =
      timeline(`CREATE VIEW v AS SELECT APPROX_PERCENTILE(temp, 0.25) AS p, APPROX_COUNT_DISTINCT(site) AS d,
    APPROX_TOP_K(site, 1) AS top, HISTOGRAM(temp, -10, 10, 2) AS h, SAMPLE(temp, 9) AS s FROM R ${window}`);
    story
      .at(
        1,
        ...[
          [-20, 'a'],
          [0, 'b'],
          [3, 'b'],
          [10, null],
          [null, 'c'],
        ].map(([temp, site]) => ({ temp, site })),
      )
      .until(10);
    const { row, approx } = story.results.at(-1);
    expect([row, approx]).toEqual([
      {
        p: -5,
        d: 3,
        top: [{ value: 'b', count: 2 }],
        h: { low: -10, high: 10, counts: [0, 2], below: 1, above: 1 },
        s: [-20, 0, 3, 10],
      },
      undefined,
    ]);
  },
);
