import { retainedStreams } from '../../runtime/history/retained.js';
import { findByName, namesOf, suggest } from '../../runtime/names.js';
import { DAY_MS, MINUTE_MS } from '../../runtime/time.js';
import type { ConfigContext } from './context.js';
import type { HistorySetup, StoreSetup } from './setup.js';

const DEFAULT_MARGIN_MS = 5 * MINUTE_MS;
const DEFAULT_LONGER_MS = 30 * DAY_MS;

export function resolveHistory({ config, document, program }: ConfigContext, { folder }: StoreSetup): HistorySetup {
  const { archive = false, aroundAlerts = DEFAULT_MARGIN_MS, longer = DEFAULT_LONGER_MS } = config.history ?? {};
  const path = ['history', 'archive'];
  if (archive && folder === undefined)
    document.refuse(path, 'archives are kept in the data folder', 'give data a path');
  const streams = retainedStreams(program);
  const archived = (Array.isArray(archive) ? archive : []).map((name, index) => {
    const hint = findByName([...program.streams, ...program.queries], name)
      ? 'give it RETAIN in the queries file'
      : suggest(name, namesOf(streams));
    return findByName(streams, name) ?? document.refuse([...path, index], `${name} has no history to archive`, hint);
  });
  return { archived: archive === true ? 'all' : archived, marginMs: aroundAlerts, longerMs: longer };
}
