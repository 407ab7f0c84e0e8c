/** Feeds the engine. However the readings are batched and the streams interleaved, the results must be the same. */
import fc from 'fast-check';
import { Batch, Engine } from '../../runtime/index.ts';
import { END_MS, STREAMS, startMsOf, timeOf } from './data.js';

const NAMES = STREAMS.map(({ name }) => name);

/** Pushes of the next `length` readings of a stream. After some, time is advanced as far as the unsent ones allow. */
export const delivery = fc.array(
  fc.record({
    stream: fc.constantFrom(...NAMES),
    length: fc.constantFrom(1, 1, 2, 3, 6),
    advances: fc.constantFrom(false, false, false, true),
  }),
  { maxLength: 20, size: 'max' },
);

/** `between(engine, options)` is called after each push, and returns the engine to go on with. That may have more columns, in front. */
export function engineResults(sql, data, pushes, between = (engine) => engine) {
  const results = [];
  const options = { onResult: (result) => results.push(result) };
  let engine = new Engine(sql, options);
  const unsent = Object.fromEntries(NAMES.map((name) => [name, [...data[name]]]));
  const remainders = NAMES.map((stream) => ({ stream, length: Infinity }));

  engine.start(startMsOf(data));
  for (const { stream, length, advances } of [...pushes, ...remainders]) {
    const readings = unsent[stream].splice(0, length);
    if (readings.length === 0) continue;
    const batch = new Batch(engine.schema(stream), readings.length);
    const added = new Array(batch.stream.columns.length - readings[0].length).fill(null);
    for (const reading of readings) batch.append([...added, ...reading]);
    engine.push(batch);
    if (advances) engine.advance(Math.min(END_MS, ...Object.values(unsent).flat().map(timeOf)) - 1);
    engine = between(engine, options);
  }
  engine.advance(END_MS);
  return results;
}
