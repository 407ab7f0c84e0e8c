/** An output with `partials: true`. */
import type { Query } from '../../runtime/planning/query.js';
import { flatQueryOf, OWN_COLUMNS } from '../../runtime/tree/flat-layout.js';
import type { ConfigContext } from './context.js';
import type { Path } from './document.js';
import type { OutputConfig } from './schema.js';

/** Checks the output, and describes its queries by the columns that a topic can be made of. */
export function resolvePartials(
  { from, mqtt, file = '-', latest, format }: OutputConfig,
  queries: readonly Query[],
  path: Path,
  { document, config, program }: ConfigContext,
): Query[] {
  const place = [...path, 'partials'];
  if (mqtt === undefined && file === '-')
    document.refuse(place, 'partials is only for mqtt and file outputs', 'remove it');
  if (from === undefined) document.refuse(place, 'partials needs from', 'list the queries, as in from: [per_minute]');
  if (config.name === undefined)
    document.refuse(place, "partials are told apart by their gateway's name", 'add a line such as name: north');
  if (latest) document.refuse([...path, 'latest'], 'every row of a partial is needed', 'remove latest');
  if (format === 'cbor') document.refuse([...path, 'format'], 'partials are written as JSON', 'remove format');
  const columns = Object.entries(OWN_COLUMNS).map(([name, type]) => ({ name, type }));
  return queries.map(({ name }) => ({ ...flatQueryOf(program, name).query, columns }));
}
