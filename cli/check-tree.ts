/** What `weir check` says of a gateway's part in a tree. */
import { describeBroker, describeTransport, type Setup, type TreeSetup } from '../gateway/config/setup.js';
import type { Problem } from '../runtime/errors.js';
import { findByName } from '../runtime/names.js';
import type { Explanation } from '../runtime/planning/explain.js';

const UNTOLD = 'tier    each goes by what the children send; to see them here, list that under children.queries';

function describeTier({ query, tree: { where, isSent, split } }: Explanation): string[] {
  const caveat = isSent && split?.revises === 'newest' ? '; a late one revises at most the newest window' : '';
  return where === null ? [] : [`tier    ${query}: ${where}${caveat}`];
}

export function describeTree(tree: TreeSetup | undefined, explanations: readonly Explanation[]): string[] {
  const { uplink, children } = tree ?? {};
  const lines: string[] = [];
  if (uplink !== undefined) {
    const { parent, fallback } = uplink;
    lines.push(`parent  ${parent.name}, through ${describeBroker(parent.broker)}`);
    if (fallback) lines.push(`parent  ${fallback.name} as a fallback, through ${describeBroker(fallback.broker)}`);
  }
  if (children?.names.length)
    lines.push(`child   ${children.names.join(', ')}, through ${describeBroker(children.broker)}`);
  const tiers = explanations.flatMap(describeTier);
  const isUntold = children !== undefined && tiers.length < explanations.length;
  return [...lines, ...(isUntold ? [UNTOLD] : tiers)];
}

/** For a gateway below the root. Notices never go down, so its outputs hear nothing of the root's alerts. */
export function idleOutputs({ outputs, program }: Setup, explanations: readonly Explanation[]): Problem[] {
  const above = explanations.filter(({ kind, tree }) => kind === 'alert' && tree.tier === 'root');
  // One with no `from` is given the program's own list, and asks for no alert by name.
  const naming = outputs.filter(({ queries }) => queries !== program.queries);
  return naming.flatMap(({ queries, transport }) =>
    above
      .filter(({ query }) => findByName(queries, query))
      .map(({ query }) => ({
        code: 'runs-at-root',
        message: `${query} runs at the root, so this gateway never sends it to ${describeTransport(transport)}`,
        hint: "name it in one of the root's outputs",
      })),
  );
}
