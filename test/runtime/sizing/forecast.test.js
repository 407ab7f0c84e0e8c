import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compile, Engine, explain } from '../../../runtime/index.ts';
import { Random } from '../../../sim/random.ts';
import { problemOf } from '../../support/engine.js';
import { streamR } from '../../support/load.js';

const verdictOf = (sql) => explain(compile(sql)).at(-1);

describe('queries with no window', () => {
  const STREAMS = 'CREATE STREAM S (A INT, B INT, C INT); CREATE STREAM T (D INT, E INT);';

  /** The cases of Arasu and others: whether each is bounded as it is, and with DISTINCT, and the same test in JavaScript. */
  const CASES = [
    ['A FROM S WHERE A > 10', true, false],
    ['A FROM S WHERE A > 10 AND A < 20', true, true],
    ['A FROM S WHERE A = 1 OR A IN (5, 7)', true, true],
    ['A FROM S WHERE A = 1 OR B = 5', true, false],
    ['A FROM S, T WHERE A = D', false, false],
    ['A FROM S, T WHERE A = D AND A > 10 AND D < 20', true, true, ([a], [d]) => a === d && a > 10 && d < 20],
    ['A FROM S, T WHERE B < D AND A > 1 AND A < 10', false, true, ([a, b], [d]) => b < d && a > 1 && a < 10],
    ['A FROM S, T WHERE D >= B AND A BETWEEN 2 AND 9', false, true, ([a, b], [d]) => b <= d && a > 1 && a < 10],
    ['A FROM S, T WHERE B < D AND C < E AND A = 10', false, false],
    [
      'A FROM S, T WHERE B < D AND C < E AND B < E AND C < D AND A = 10',
      false,
      true,
      ([a, b, c], [d, e]) => a === 10 && Math.max(b, c) < Math.min(d, e),
    ],
    [
      'A FROM S, T WHERE B < D AND D > 10 AND B < 20 AND A = 10',
      true,
      true,
      ([a, b], [d]) => b < d && d > 10 && b < 20 && a === 10,
    ],
    ['B FROM S, T WHERE B < D AND A = 10', false, false],
  ].flatMap(([rest, plain, distinct, matches]) => [
    [`SELECT ${rest}`, plain, matches],
    [`SELECT DISTINCT ${rest}`, distinct, matches],
  ]);

  test.each(CASES)('%s: bounded is %s', (select, bounded) => {
    const verdict = verdictOf(`${STREAMS} CREATE STREAM q AS ${select}`);
    expect(verdict).toMatchObject({ bounded, maxBytes: bounded ? expect.any(Number) : null });
    if (!bounded) expect(verdict.reason).toMatch(/^(?:join|tally).* has no bound: .*(?:window|KEY)/);
  });

  test.each(CASES.filter(([, bounded, matches]) => bounded && matches))(
    '%s gives every pair, in the space foretold',
    (select, _, matches) => {
      const program = compile(`${STREAMS} CREATE STREAM q EXACT AS ${select}`);
      const counts = {};
      const engine = new Engine(program, {
        onResult: ({ row }) => Object.assign(counts, { [row.A]: (counts[row.A] ?? 0) + 1 }),
      });
      const random = new Random(5);
      const value = (reach) => Math.round(random.normal(12, random.uniform() < 0.5 ? 6 : reach));
      const rows = { S: [], T: [] };
      for (let time = 0; time < 3000; time++) {
        const [stream, names] = time % 2 === 0 ? ['S', 'ABC'] : ['T', 'DE'];
        rows[stream].push([...names].map((name) => value(name === 'A' ? 6 : 100_000)));
        engine.insert(
          stream,
          Object.fromEntries([...names].map((name, index) => [name, rows[stream].at(-1)[index]])),
          time,
        );
      }
      engine.finish();
      const expected = {};
      for (const s of rows.S)
        for (const t of rows.T)
          if (matches(s, t)) expected[s[0]] = select.includes('DISTINCT') ? 1 : (expected[s[0]] ?? 0) + 1;
      expect(counts).toEqual(expected);
      expect(engine.status().queries[0].bytes).toBeLessThan(Math.min(explain(program)[0].maxBytes, 24_000));
    },
  );
});

describe('a join of starts and ends', () => {
  const streams = (clauses = '') =>
    ['Starts', 'Ends']
      .map((name) => `CREATE STREAM ${name} (id INT, time TIMESTAMP) TIME BY time LATENESS 0 SECONDS ${clauses};`)
      .join('');
  const pairing = (more = '') =>
    `CREATE STREAM q AS SELECT s.id, e.time - s.time AS took FROM Starts s JOIN Ends e ON s.id = e.id ${more}`;

  /** A job starts each 10 ms and takes 50, but each hundredth takes 2 s. */
  function pair(sql) {
    const took = [];
    const engine = new Engine(sql, { onResult: ({ row }) => took.push(row.took) });
    for (let id = 0; id < 5200; id++) {
      if (id < 5000) engine.insert('Starts', { id, time: 10 * id });
      for (const ended of [id - 5, id - 200].filter(
        (job, slow) => job >= 0 && job < 5000 && (job % 100 === 0) === (slow === 1),
      ))
        engine.insert('Ends', { id: ended, time: 10 * id });
    }
    engine.advance(100_000);
    return { pairs: took.length, ...engine.status().queries[0] };
  }

  test.each([
    'WITHIN 1 SECOND',
    'AND e.time BETWEEN s.time AND s.time + 1 SECOND',
    'AND ABS(e.time - s.time) <= 1 SECOND',
  ])('lets readings go and is bounded by a RATE with %s', (band) => {
    expect(verdictOf(streams() + pairing(band))).toMatchObject({
      bounded: false,
      reason: expect.stringContaining('declare RATE'),
    });
    const sql = streams('RATE 200 PER SECOND') + pairing(band);
    expect([verdictOf(sql).bounded, compile(sql).warnings]).toEqual([true, []]);
    expect(pair(sql)).toMatchObject({ pairs: 4950, unpaired: 100, bytes: expect.toSatisfy((bytes) => bytes < 60_000) });
  });

  test('with UNIQUE keys lets each reading go once it is paired, and suggests how long to wait', () => {
    const sql = streams('UNIQUE id WITHIN 1 SECOND') + pairing();
    expect(pair(sql)).toMatchObject({
      pairs: 5000,
      suggestions: ['WITHIN 5 SECONDS'],
      bytes: expect.toSatisfy((bytes) => bytes < 10_000),
    });
  });

  test('with no constraint is warned of, and refused by an engine that is to run for ever', () => {
    expect(compile(streams() + pairing()).warnings.map(({ code }) => code)).toEqual(['keeps-every-reading']);
    const engine = new Engine(streams(), { onResult() {}, refusesHoarding: true });
    expect([problemOf(() => engine.execute(pairing())).code, engine.program.queries]).toEqual([
      'keeps-every-reading',
      [],
    ]);
  });

  test('UNIQUE drops and counts repeats, for as long as it says', () => {
    const engine = new Engine(streams('UNIQUE id WITHIN 1 SECOND'), { onResult() {} });
    for (const [id, time] of [
      [1, 0],
      [1, 0],
      [null, 0],
      [null, 0],
      [1, 1000],
      [1, 1001],
    ])
      engine.insert('Starts', { id, time });
    expect(engine.counts('Starts')).toMatchObject({ received: 6, duplicate: 2, processed: 4 });
  });
});

test.each([
  [
    '',
    'SELECT sensor, AVG(temp) FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor',
    /^panes .*declare KEY sensor LIMIT n on R/,
  ],
  ['KEY sensor LIMIT 9', 'SELECT sensor, AVG(temp) FROM R [RANGE 1 MINUTE] GROUP BY sensor', /^window .*declare RATE/],
  ['KEY sensor LIMIT 9', 'SELECT MEDIAN(temp) FROM R', /^group .*APPROX_PERCENTILE/],
  ['RATE 9 PER SECOND', 'SELECT COUNT(*) FROM R [SESSION 1 MINUTE]', /^session /],
  ['', 'SELECT COUNT(*), APPROX_COUNT_DISTINCT(site) FROM R [RANGE 1 DAY SLIDE 1 HOUR]', true],
  ['', 'SELECT temp FROM R [ROWS 100]', true],
  ['', 'SELECT sensor % 4, MAX(temp) FROM R GROUP BY 1', true],
  ['KEY sensor LIMIT 9', 'SELECT sensor, temp - LAG(temp) FROM R [PARTITION BY sensor ROWS 1]', true],
  ['RATE 9 PER SECOND', 'SELECT sensor, MEDIAN(temp) FROM R [RANGE 1 MINUTE] GROUP BY sensor', true],
])('with %j, %s', (clauses, select, expected) => {
  const verdict = verdictOf(`${streamR(clauses)} CREATE VIEW q AS ${select}`);
  expect(verdict).toMatchObject(
    expected === true ? { bounded: true } : { bounded: false, reason: expect.stringMatching(expected) },
  );
});

test('the forecast grows with keys, rate and range', () => {
  const bytesFor = (keys, rate, minutes) =>
    verdictOf(`${streamR(`KEY sensor LIMIT ${keys} RATE ${rate} PER SECOND`)}
      CREATE VIEW q AS SELECT sensor, AVG(temp) FROM R [RANGE ${minutes} MINUTES] GROUP BY sensor`).maxBytes;
  const size = fc.integer({ min: 1, max: 1000 });
  const grows = (...sizes) =>
    sizes.every((_, index) => bytesFor(...sizes.with(index, 10 * sizes[index])) >= bytesFor(...sizes));
  fc.assert(fc.property(size, size, size, grows), { seed: 5, numRuns: 20 });
  expect(bytesFor(10, 1000, 10)).toBeGreaterThan(5 * bytesFor(10, 1000, 1));
});
