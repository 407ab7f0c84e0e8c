import { describeCounts, describeExcesses } from '../drivers/reports.js';
import { plural, printable } from '../drivers/text.js';
import { describeHistory } from '../gateway/history/status.js';
import { describeInputs } from '../gateway/inputs/status.js';
import { describeOutput } from '../gateway/outbox/status.js';
import type { GatewayStatus } from '../gateway/status.js';
import { describeStore } from '../gateway/store/status.js';
import { describeTree } from '../gateway/tree/status.js';
import { formatBytes } from '../runtime/bytes.js';
import type { QueryStatus } from '../runtime/status.js';
import { EXIT_OK } from './exit.js';
import { ApiClient } from './query/client.js';

/** Shows how a running gateway is faring, and what its streams might declare. */
export async function status({ url, format }: { url?: string; format?: 'text' | 'json' }): Promise<number> {
  const found = await new ApiClient(url).status();
  const text =
    format === 'json' ? JSON.stringify(found, undefined, 2) : describeStatus(found).map(printable).join('\n');
  process.stdout.write(`${text}\n`);
  return EXIT_OK;
}

function describeStatus(found: GatewayStatus): string[] {
  const { name = 'the gateway', memory, streams, queries } = found;
  const nameWidth = Math.max(0, ...queries.map((query) => query.name.length));
  const suggestions = [...streams, ...queries].filter((each) => each.suggestions.length > 0);
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length === 0 ? [] : ['', title, ...lines.map((line) => `  ${line}`)];
  return [
    `${name} holds ${formatBytes(memory.bytes)} of its ${formatBytes(memory.budgetBytes)}, and has held at most ${formatBytes(memory.peakBytes)}`,
    ...section(
      'Streams',
      streams.map((stream) => describeCounts(stream.name, stream.counts, [stream.rejected])),
    ),
    ...section(
      'Queries',
      queries.map(
        (query) => `${query.name.padEnd(nameWidth)}  ${formatBytes(query.bytes).padStart(8)}  ${stateOf(query)}`,
      ),
    ),
    ...section('Alerts', describeAlerts(found.alerts)),
    ...section('Inputs', describeInputs(found.inputs)),
    ...section('Outputs', found.outputs.map(describeOutput)),
    ...section('Tree', found.tree ? describeTree(found.tree) : []),
    ...section('History', describeHistory(found.history)),
    ...section('Store', describeStore(found.store)),
    ...section('Past a limit', describeExcesses(found)),
    ...section(
      'Declarations that would cover what has come so far',
      suggestions.map((each) => `${each.name}: ${each.suggestions.join(' ')}`),
    ),
  ];
}

function describeAlerts({
  raised,
  acknowledged,
  silenced,
  unlisted,
  heartbeatFault,
}: GatewayStatus['alerts']): string[] {
  return [
    ...(raised > 0 ? [`${raised} raised, ${acknowledged} acknowledged, ${silenced} silenced`] : []),
    ...(unlisted > 0 ? [`${plural(unlisted, 'notice')} went out unlisted, as too many alerts were raised`] : []),
    ...(heartbeatFault === undefined ? [] : [`the heartbeat fails: ${heartbeatFault}`]),
  ];
}

function stateOf({ stoppedBecause, degradations }: QueryStatus): string {
  return stoppedBecause === undefined ? degradations.join(', ') || 'exact' : `stopped: ${stoppedBecause}`;
}
