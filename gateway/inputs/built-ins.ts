/** What outputs can be sent about the readings that are turned away, and about children. These come from the gateway, and no query can read them. */
import { BUILT_IN_PREFIX } from '../../runtime/budget/status-stream.js';
import { findByName, foldName } from '../../runtime/names.js';
import { compile } from '../../runtime/planning/compile.js';
import type { Query } from '../../runtime/planning/query.js';

export const LATE_STREAM = 'weir_late';
export const REJECTED_STREAM = 'weir_rejected';
export const UNUSABLE_ALERT = 'weir_unusable';
export const UNUSABLE_SEVERITY = 'warning';
export const SILENT_CHILD_ALERT = 'weir_silent';
export const UNCOUNTED_CHILD_ALERT = 'weir_uncounted';
export const CHILD_SEVERITY = 'critical';
export const CHILD_ALERTS: readonly string[] = [SILENT_CHILD_ALERT, UNCOUNTED_CHILD_ALERT];
export const GATEWAY_ALERTS: readonly string[] = [UNUSABLE_ALERT, ...CHILD_ALERTS];
export const BUILT_IN_NAMES: readonly string[] = [LATE_STREAM, REJECTED_STREAM, ...GATEWAY_ALERTS];

/** It is never run. Compiled, it describes them to an output as any other query is described. */
const DESCRIPTION = `
  CREATE STREAM Refusals (stream TEXT, sensor TEXT, reason TEXT, detail TEXT, topic TEXT, sample TEXT, reading TEXT, skipped INT);
  CREATE STREAM late AS SELECT * FROM Refusals;
  CREATE STREAM rejected AS SELECT * FROM Refusals;
  CREATE ALERT unusable BY stream, sensor AS SELECT stream, sensor, reason, detail FROM Refusals
    FIRE WHEN reason IS NOT NULL SEVERITY ${UNUSABLE_SEVERITY};
  CREATE STREAM Children (child TEXT, heard TIMESTAMP, reason TEXT, detail TEXT);
  CREATE ALERT silent BY child AS SELECT child, heard FROM Children FIRE WHEN child IS NOT NULL SEVERITY ${CHILD_SEVERITY};
  CREATE ALERT uncounted BY child AS SELECT child, reason, detail FROM Children
    FIRE WHEN reason IS NOT NULL SEVERITY ${CHILD_SEVERITY}`;

let described: readonly Query[] | undefined;

export function findBuiltIn(wanted: string): Query | undefined {
  if (!BUILT_IN_NAMES.includes(foldName(wanted))) return undefined;
  described ??= compile(DESCRIPTION).queries.map((query) => ({ ...query, name: BUILT_IN_PREFIX + query.name }));
  return described.find(({ name }) => name === foldName(wanted));
}

/** Whether an output is sent a query's results. Readings that were turned away go only where they are asked for. */
export function isSentTo(
  { queries, takesAll }: { queries: readonly Query[]; takesAll: boolean },
  query: string,
): boolean {
  if ((takesAll && !BUILT_IN_NAMES.includes(query)) || findByName(queries, query) !== undefined) return true;
  return GATEWAY_ALERTS.includes(query) && (takesAll || queries.some(({ kind }) => kind === 'alert'));
}
