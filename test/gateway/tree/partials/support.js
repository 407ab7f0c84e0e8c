import { readCbor } from '../../../../drivers/formats/cbor-reader.ts';
import { LANES } from '../../../../gateway/tree/link.ts';
import { readUp, writeUp } from '../../../../gateway/tree/links/wire.ts';
import { upTopic } from '../../../../gateway/tree/names.ts';
import { BROKER, START_MS, VirtualTree } from '../../../support/tree.js';

const LANE = LANES.indexOf('partials');

export const STREAM = 'CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time;';
export const TENS = 'FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS]';
export const COUNTS = `${STREAM} CREATE STREAM stats AS SELECT COUNT(*) AS n ${TENS};`;

export const under = (to, more) => ({ uplink: { to, queries: ['stats'], ...more } });
export const over = (names, more) => ({ inputs: [], children: { names, wait: '3s', ...more } });
export const rejectedOf = (node, child) => node.status.children.each.find(({ name }) => name === child).rejected;

/** A tree that notes the bytes of each partial that is sent, and in which a child can be made to send others. */
export async function startTapped(sql, configs) {
  const tree = new VirtualTree(sql);
  const boots = new Map();
  tree.partials = [];
  tree.network.watch = ({ from, topic, payload }) => {
    const { boot, parcels = [] } = topic.includes('/up/') ? readUp(payload) : {};
    if (boot !== undefined) boots.set(from, boot);
    for (const [, lane, bytes] of parcels)
      if (lane === LANE) tree.partials.push({ from, bytes, body: readCbor(bytes) });
  };
  tree.sendAs = (child, bytes) => {
    const message = writeUp({ boot: boots.get(child), mark: null, parcels: [[0, LANE, bytes]] });
    tree.network.publish('test', BROKER, upTopic(tree.at[child].config.uplink.to, child), message);
    return tree.pass(0.01);
  };
  tree.until = (seconds) => tree.clock.pass(START_MS + seconds * 1000 - tree.clock.wallMs);
  for (const [name, config] of Object.entries(configs)) await tree.add(name, config).start();
  await tree.pass(0.1);
  return tree;
}

/** Each result of a query as a line, with its window in seconds from the start. */
export function linesOf({ results }, name = 'stats') {
  return results
    .filter(({ query }) => query === name)
    .map(({ op, row, window, coverage, revision }) =>
      [
        window && [window.start, window.end].map((timeMs) => (timeMs - START_MS) / 1000).join('-'),
        op !== 'insert' && op,
        ...Object.entries(row).map(([column, value]) => `${column}=${value}`),
        coverage && `${coverage.heard}/${coverage.expected}`,
        revision && `r${revision}`,
      ]
        .filter(Boolean)
        .join(' '),
    );
}

export const readings = (count, reading = { sensor: 1, temp: 20 }) => new Array(count).fill(reading);
