import { expect, test } from 'vitest';
import { Engine } from '../../../runtime/index.ts';

const DECLARATIONS = `
  CREATE STREAM Doors (room INT, tag TEXT, time TIMESTAMP) TIME BY time;
  CREATE STREAM Temps (room INT, temp REAL, time TIMESTAMP) TIME BY time;
  CREATE TABLE Products (tag TEXT PRIMARY KEY, name TEXT);
  INSERT INTO Products VALUES ('a', 'milk'), ('c', 'fish');`;
const DOORS = 'Doors [RANGE 1 MINUTE] d';
const TEMPS = 'Temps [RANGE 1 MINUTE] t';

/** Two tags and three temperatures share room 1, and room 2 has no temperature. */
function rowsOf(select) {
  const rows = [];
  const onResult = ({ row }) => rows.push(Object.values(row).join(' '));
  const engine = new Engine(`${DECLARATIONS} CREATE STREAM joined AS ${select};`, { onResult });
  engine.insert('Temps', { room: 1, temp: 4, time: 1000 });
  engine.insert('Doors', { room: 1, tag: 'a', time: 2000 });
  engine.insert('Temps', { room: 1, temp: 5, time: 3000 });
  engine.insert('Doors', { room: 1, tag: 'b', time: 4000 });
  engine.insert('Doors', { room: 2, tag: 'c', time: 4000 });
  engine.insert('Temps', { room: 1, temp: 6, time: 4000 });
  engine.advance(10_000);
  return rows.sort();
}

test.each([
  `${DOORS} JOIN ${TEMPS} ON d.room = t.room`,
  `${DOORS} JOIN ${TEMPS} ON t.room = d.room`,
  `${TEMPS} JOIN ${DOORS} ON d.room = t.room`,
  `${TEMPS}, ${DOORS} WHERE t.room = d.room`,
])('two rows and three with one key give six from %s', (from) => {
  expect(rowsOf(`SELECT tag, temp FROM ${from}`)).toEqual(['a 4', 'a 5', 'a 6', 'b 4', 'b 5', 'b 6']);
});

test.each([
  `${DOORS} JOIN ${TEMPS} ON d.room = t.room JOIN Products p ON p.tag = d.tag`,
  `Products p JOIN ${DOORS} ON p.tag = d.tag JOIN ${TEMPS} ON d.room = t.room`,
])('two streams and a table give their rows from %s', (from) => {
  expect(rowsOf(`SELECT name, temp FROM ${from}`)).toEqual(['milk 4', 'milk 5', 'milk 6']);
});
