/** All that a live host decides reaches the engine as calls, so the same calls have to give the same results. */
import { expect, test } from 'vitest';
import { Batch } from '../../../runtime/index.ts';
import { Random } from '../../../sim/random.ts';
import { KB, START_MS, startEngine, streamR } from '../../support/load.js';

const TUMBLING = 'FROM R [RANGE 2 SECONDS SLIDE 2 SECONDS]';
const QUERIES = `${streamR('KEY sensor')}
  CREATE STREAM sites AS SELECT site, COUNT(*) AS n ${TUMBLING} GROUP BY site;
  CREATE STREAM spread PRIORITY 1 AS SELECT MEDIAN(temp) AS m, COUNT(DISTINCT temp) AS d, SAMPLE(temp, 5) AS few ${TUMBLING};
  CREATE VIEW mean AS SELECT sensor, AVG(temp) AS a FROM R [RANGE 10 SECONDS] GROUP BY sensor;
  CREATE ALERT hot BY sensor AS SELECT sensor, temp FROM R FIRE WHEN temp > 35`;

/** A flood of rows and keys, under a pace that keeps changing. It is JSON, so a replay can share nothing with another. */
function recordCalls(samplingSeed) {
  const random = new Random(1);
  const pick = (...choices) => choices[Math.floor(random.uniform() * choices.length)];
  const calls = [];
  for (let ms = 0; ms < 15_000; ms += 50) {
    const clock = { wallMs: START_MS + ms, monotonicMs: ms };
    const reading = () => [pick(1, 2, 3), random.normal(20, 5), `site ${random.uniform()}`, clock.wallMs];
    calls.push(['push', Array.from({ length: pick(10, 100, 300) }, reading), clock], ['tick', clock]);
    if (ms % 1000 === 0 && ms >= 5000)
      calls.push(['pace', { rowsMax: pick(16, 128, 1024), keepOneIn: pick(1, 2, 16), seed: samplingSeed }]);
  }
  return JSON.stringify([...calls, ['finish']]);
}

function replay(recording) {
  const { engine, results, events } = startEngine(QUERIES, { memoryBytes: 512 * KB });
  for (const [method, first, ...rest] of JSON.parse(recording)) {
    const batch = new Batch(engine.schema('R'));
    if (method === 'push') for (const reading of first) batch.append(reading);
    engine[method](method === 'push' ? batch : first, ...rest);
  }
  return { results, events, status: engine.status() };
}

test('a recording of calls gives the same results, steps and accounts twice, and its seed picks the sample', () => {
  const [first, second, reseeded] = [7, 7, 8].map((seed) => replay(recordCalls(seed)));
  expect(first.events).toEqual(
    expect.arrayContaining(['sites overflow', 'spread synopses', 'mean panes', 'mean sampled']),
  );
  expect(second).toEqual(first);
  expect(reseeded.results).not.toEqual(first.results);
});
