export const WEATHER = { loss: 0.2, duplication: 0.2, delayMs: [1, 1500] };

/** Three tiers, with inputs on each. */
export const chainOf = (...queries) => ({
  hub: { children: { names: ['mid'] } },
  mid: { children: { names: ['gate'] }, uplink: { to: 'hub', queries } },
  gate: { uplink: { to: 'mid', queries } },
});

/** A leaf with two ways to the root. */
export const forkOf = (...queries) => {
  const middle = { inputs: [], children: { names: ['gate'] }, uplink: { to: 'hub', queries } };
  return {
    hub: { children: { names: ['left', 'right'] } },
    left: middle,
    right: middle,
    gate: { uplink: { to: 'left', fallback: { to: 'right', after: '10s' }, queries } },
  };
};

export const [CHAIN, FORK] = [chainOf(), forkOf()];

/** What a gateway has published since it was last asked, in brief. */
export function news(node, only) {
  return node.results
    .splice(0)
    .filter(({ query }) => query === (only ?? query))
    .map(({ origin, query, op, row, reason }) =>
      [origin, query, op, Object.values(row)[0], reason].filter((part) => part !== undefined).join(' '),
    );
}

export async function act(node, action, request = {}) {
  const acting = node.desk.withAlerts((actions) => actions[action]({ by: 'ann', ...request }));
  return (await Promise.all([acting, node.tree.pass(0.01)]))[0];
}

export async function listed(node) {
  return (await act(node, 'list')).alerts;
}
