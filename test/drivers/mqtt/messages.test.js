import { expect, test } from 'vitest';
import { MessagePacker } from '../../../drivers/mqtt/messages.ts';
import { TopicPattern, TopicTemplate } from '../../../drivers/mqtt/topics.ts';
import { problemOf } from '../../support/engine.js';

test.each([
  ['sensors/{sensor}', 'sensors/+', 'sensors/17', ['17']],
  ['{site}/+/probe-{id}.t/#', '+/+/+/#', 'a b/x/probe-3.t', ['a b', '3']],
  ['probe-{id}.t', '+', 'probe-3xt', undefined],
  ['$share/group/s/{id}', '$share/group/s/+', 's/4', ['4']],
  ['#', '#', 'a/b', []],
])('%s subscribes to %s, and reads %s', (text, filter, topic, captures) => {
  const pattern = new TopicPattern(text);
  expect([pattern.filter, pattern.match(topic)]).toEqual([filter, captures]);
});

test.each(['a/#/b', 'a+', 'a/{b', '{a}{b}', 'a\0'])('%j is no topic to subscribe to', (text) => {
  expect(problemOf(() => new TopicPattern(text)).code).toBe('bad-topic');
});

function packer(packing) {
  const encode = (value) => Buffer.from(String([value].flat().map(({ op }) => op)));
  const messages = new MessagePacker({
    topic: new TopicTemplate('{query}/{site}'),
    packing,
    encode,
    isView: () => true,
  });
  return (...changes) => {
    const results = changes.map(([op, site, temp]) => ({ query: 'q', op, row: { Site: site, temp } }));
    const packed = messages.pack(packing === 'latest' ? messages.sift(results) : results);
    return packed.map(({ topic, payload }) => `${topic} ${payload}`);
  };
}

const pack = (packing, results) => packer(packing)(...results);

test('a value cannot leave its level of a topic', () => {
  expect(pack('each', [['insert', '$a/+#%\n{query}é']])).toEqual(['q/%24a%2F%2B%23%25%0A{query}é insert']);
});

const CHANGES = [
  ['delete', 'a'],
  ['delete', 'b'],
  ['insert', 'a'],
];

test('latest sends no delete for a replaced row, and empties the topic of one that is gone', () => {
  expect(pack('latest', CHANGES)).toEqual(['q/a insert', 'q/b ']);
});

test('latest empties a topic only when the last copy of the retained row is deleted', () => {
  const send = packer('latest');
  for (const temp of [20, 21, 20]) expect(send(['insert', 'a', temp])).toEqual(['q/a insert']);
  expect([20, 21, 20].map((temp) => send(['delete', 'a', temp]))).toEqual([[], [], ['q/a ']]);
  expect(send(['insert', 'a', 1], ['insert', 'a', 2], ['delete', 'a', 1])).toEqual(['q/a insert']);
});

test('latest still empties the topic of a row that it had no room to remember', () => {
  const send = packer('latest');
  for (let temp = 0; temp < 50_000; temp++) send(['insert', 'a', temp]);
  expect([send(['insert', 'b', 1]), send(['delete', 'b', 1])]).toEqual([['q/b insert'], ['q/b ']]);
});

test('batch sends one list a topic', () => {
  expect(pack('batch', CHANGES)).toEqual(['q/a delete,insert', 'q/b delete']);
});

test('latest keeps the newest window of each topic, whatever older one is revised', () => {
  const encode = ({ window, revision }) => Buffer.from(`${window.end}.${revision}`);
  const topic = new TopicTemplate('{site}');
  const messages = new MessagePacker({ topic, packing: 'latest', encode, isView: () => false });
  const send = (op, site, end, revision) => {
    const result = { query: 'q', op, row: { site }, window: { start: end - 1, end }, revision };
    return messages.pack(messages.sift([result])).map(({ payload }) => `${payload}`);
  };
  expect(send('insert', 'a', 20, 1)).toEqual(['20.1']);
  expect([send('insert', 'a', 10, 2), send('delete', 'a', 10, 3)]).toEqual([[], []]);
  expect(send('insert', 'b', 10, 2)).toEqual(['10.2']);
  expect([send('insert', 'a', 20, 2), send('delete', 'a', 20, 3)]).toEqual([['20.2'], ['']]);
});
