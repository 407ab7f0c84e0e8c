import fc from 'fast-check';
import { expect, test } from 'vitest';
import { leafOf, Member } from '../../support/engines.js';

const BY_SITE = 'SELECT site, COUNT(*) AS n, MEDIAN(temp) AS middle FROM R';
const SQL = `CREATE STREAM q AS ${BY_SITE} [RANGE 25 SECONDS SLIDE 10 SECONDS] GROUP BY site;
  CREATE STREAM wide AS SELECT SUM(n) FROM q [RANGE 30 SECONDS SLIDE 30 SECONDS];
  CREATE ALERT busy BY site AS SELECT * FROM q FIRE WHEN n > 0 FOR 5 SECONDS;
  CREATE VIEW total AS SELECT COUNT(*) FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS DELAY 3 SECONDS];
  CREATE STREAM hot AS SELECT site, temp FROM R WHERE temp > 1;
  CREATE VIEW latest AS SELECT sensor, site FROM R [PARTITION BY sensor ROWS 1]`;
const GATHERED = ['q', 'total', 'hot', 'latest'];

const site = fc.constantFrom('a', 'b', 'c');
const step = fc.record({
  kind: fc.constantFrom('tick', 'reading', 'window', 'revision', 'rows', 'edition', 'place'),
  seconds: fc.integer({ min: 1, max: 6 }),
  sites: fc.array(site, { maxLength: 3 }),
  isPartial: fc.boolean(),
  restarts: fc.boolean(),
});

function deliverWindows({ engine }, stepsBack, { sites, isPartial }, clock) {
  for (const name of ['q', 'total']) {
    const end = engine.awaitedBoundaryMs(name) / 1000 - 10 * stepsBack;
    if (!(end > 0 && end * 1000 < clock.wallMs)) continue;
    const leaf = new Member(SQL, { sent: [name] }).at(end - 1, ...sites.map((each) => ({ site: each, temp: end })));
    engine.gather(name, { kind: 'window', state: { ...leaf.until(end).windows.at(-1), isPartial } }, clock);
  }
}

function run(steps, mayRestart) {
  const root = new Member(SQL, { gathered: GATHERED, waitMs: 3000 }).tick(0);
  let now = 0;
  for (const each of steps) {
    const { kind, sites, isPartial } = each;
    now += each.seconds;
    if (mayRestart && each.restarts) root.restart();
    const clock = { wallMs: now * 1000, monotonicMs: now * 1000 };
    const rows = sites.map((name, back) => ({
      op: 'insert',
      time: (now - 3 * back) * 1000,
      row: { sensor: back, site: name, temp: 2 },
      ...(isPartial && { partial: true }),
    }));
    if (kind === 'reading') root.at(now, ...sites.map((name) => ({ site: name, temp: now })));
    if (kind === 'window' || kind === 'revision') deliverWindows(root, Number(kind === 'revision'), each, clock);
    if (kind === 'rows') root.engine.gather('hot', { kind, rows }, clock);
    if (kind === 'edition') root.engine.gather('latest', { kind, origin: sites[0] ?? 'a', rows }, clock);
    if (kind === 'place')
      root.engine.place({ sent: [], gathered: GATHERED.slice(Number(sites.length === 0)), waitMs: 3000 });
    root.tick(now);
  }
  // Within an instant, queries may take their turns in another order.
  const byQuery = root.results.toSorted((left, right) => left.query.localeCompare(right.query));
  return { results: byQuery, windows: root.windows.map((state) => JSON.stringify(state)).sort() };
}

test('a root that goes on from a snapshot, at any points, does as one that never stopped', () => {
  const queries = new Set();
  const property = fc.property(fc.array(step, { minLength: 30, maxLength: 50 }), (steps) => {
    const unbroken = run(steps, false);
    expect(run(steps, true)).toEqual(unbroken);
    for (const { query } of unbroken.results) queries.add(query);
  });
  fc.assert(property, { seed: 7, numRuns: 6 });
  expect([...queries].sort()).toEqual(['busy', 'hot', 'latest', 'q', 'total', 'wide']);
});

test('a gateway that is first sent up at a restart reports the panes that it had open', () => {
  const member = new Member(SQL).at(1, { site: 'a' }).until(5);
  member.restart(leafOf(SQL).engine.program).at(6, { site: 'a' }).until(10);
  expect(member.windows[0].groups[0].states[0]).toEqual([2]);
});
