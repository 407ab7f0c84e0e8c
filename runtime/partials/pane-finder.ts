import { OVERFLOW } from '../estimates/estimate.js';
import type { Feed, Node } from '../graph.js';
import type { PaneAggregate } from '../operators/pane-aggregate.js';
import type { Query } from '../planning/query.js';
import { offsetOfColumn, TIME } from '../rows.js';
import { isSame, type Value } from '../values.js';
import type { PaneFinder } from './pane.js';
import { steppedShapeOf } from './shape.js';

/** Has the query's aggregate keep its panes from now on. `end` is where the query's rows come out. */
export function paneFinderOf(query: Query, end: Feed): PaneFinder | undefined {
  const shape = steppedShapeOf(query);
  if (shape === undefined) return undefined;
  let node = end as Node;
  while (node.plan.kind !== 'panes') node = node.inputs[0] as Node;
  const recent = (node.operator as PaneAggregate).keepRecentPanes();
  const offsets = shape.keyColumns.map(offsetOfColumn);
  const names = shape.keyColumns.map((column) => query.columns[column].name);
  let nextNumber = 0;
  return (rows, at, shown) => {
    // Those that are passed over gave rows that a filter has taken out.
    for (let index = Math.max(0, nextNumber - recent.firstNumber); index < recent.list.length; index++) {
      const { key, start, end, states, fresh, doubts } = recent.list[index];
      if (end !== rows[at + TIME] || !offsets.every((offset, place) => isSame(rows[at + offset], key[place]))) continue;
      nextNumber = recent.firstNumber + index + 1;
      const overflow = key.includes(OVERFLOW) || undefined;
      const values = names.map((name) => shown[name] as Value);
      return { plan: shape.panes.fingerprint, key: values, start, end, states, fresh, overflow, doubts };
    }
    return undefined;
  };
}
