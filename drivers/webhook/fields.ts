/** What a `{placeholder}` in a webhook's body can stand for. */
import { refuse } from '../../runtime/errors.js';
import { foldName, suggest } from '../../runtime/names.js';
import { formatTime, MINUTE_MS } from '../../runtime/time.js';
import { describeRow, type Notice } from '../notice.js';
import { plural, printable } from '../text.js';

/** For a receiver that must be told when an alert ends, and would otherwise end it unasked. */
const NEVER_MS = Date.UTC(2200, 0);
/** For a notice that no clear will follow. */
const UNCLEARED_LASTS_MS = 5 * MINUTE_MS;
const SUMMARY_ROWS_MAX = 10;
/** ntfy turns a message of more than 4,096 bytes into an attachment, or refuses it. */
const SUMMARY_LENGTH_MAX = 1000;
const ENTITIES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};

export interface Occasion {
  readonly notice: Notice;
  readonly gateway: string;
  /** The names of the alert's BY columns. */
  readonly keys: readonly string[];
}

export type Field = (occasion: Occasion) => unknown;

const FIELDS: Readonly<Record<string, Field>> = {
  query: ({ notice }) => notice.query,
  op: ({ notice }) => notice.op,
  time: ({ notice }) => notice.time,
  id: ({ notice }) => notice.id,
  severity: ({ notice }) => notice.severity,
  reason: ({ notice }) => notice.reason,
  row: ({ notice }) => notice.row,
  result: ({ notice }) => notice,
  test: ({ notice }) => notice.test === true,
  count: ({ notice }) => notice.group?.count ?? 1,
  gateway: ({ gateway }) => gateway,
  key: ({ notice, keys }) => describeRow(Object.fromEntries(keys.map((name) => [name, notice.row[name] ?? null]))),
  end: ({ notice: { op, time, test } }) =>
    op === 'clear' ? time : test || op === 'gap' ? time + UNCLEARED_LASTS_MS : NEVER_MS,
  title: titleOf,
  summary: (occasion) => summaryOf(occasion),
};

const FILTERS: Readonly<Record<string, (value: unknown) => string>> = {
  text: textOf,
  iso: (value) => (typeof value === 'number' ? formatTime(value) : textOf(value)),
  // Slack decodes these three and no others. Left alone, a sensor named <!channel> would call everyone.
  slack: (value) => textOf(value).replace(/[&<>]/g, (character) => ENTITIES[character]),
  html: (value) => escapeMarkup(textOf(value)),
};

export function textOf(value: unknown): string {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? '');
}

export function escapeMarkup(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => ENTITIES[character]);
}

/** Reads `name`, `row.column` or `column`, and any `|filter` after it. `columns` are those that a result may have. */
export function parseField(written: string, columns: readonly string[]): Field {
  const [name, ...filterNames] = written.split('|');
  const filters = filterNames.map((filter) => {
    if (Object.hasOwn(FILTERS, filter)) return FILTERS[filter];
    return refuse(
      'bad-template',
      undefined,
      `there is no filter named ${filter}`,
      suggest(filter, Object.keys(FILTERS)),
    );
  });
  const field = Object.hasOwn(FIELDS, name) ? FIELDS[name] : columnField(name, columns);
  return (occasion) => filters.reduce((value, filter) => filter(value), field(occasion)) ?? null;
}

function columnField(name: string, columns: readonly string[]): Field {
  const folded = foldName(name.replace(/^row\./, ''));
  if (!columns.some((column) => foldName(column) === folded)) {
    const hint = suggest(folded, [...columns, ...Object.keys(FIELDS)]);
    refuse('bad-template', undefined, `{${name}} is neither a field nor a column of this output's queries`, hint);
  }
  return ({ notice }) => Object.entries(notice.row).find(([column]) => foldName(column) === folded)?.[1];
}

/** Such as `north: warm fired (critical)`. */
function titleOf({ gateway, notice: { query, op, severity, reason, test, reminder, group, gap } }: Occasion): string {
  const verbs = reminder
    ? { fire: 'is still raised', stale: 'is still raised, with no data' }
    : {
        fire: 'fired',
        stale: 'is raised, and has lost its data',
        clear: 'cleared',
        gap: `lost ${plural(gap?.dropped ?? 0, 'result')}`,
      };
  const remark = op === 'clear' ? reason : severity;
  const words = [
    test && '[TEST]',
    `${gateway}:`,
    query,
    verbs[op as keyof typeof verbs] ?? op,
    group && `×${group.count}`,
    remark && `(${remark})`,
  ];
  return words.filter(Boolean).join(' ');
}

/** The title, and a line for each row. */
function summaryOf(occasion: Occasion): string {
  const { group, row } = occasion.notice;
  const rows = group?.alerts.slice(0, SUMMARY_ROWS_MAX).map((alert) => alert.row) ?? [row];
  const restCount = (group?.count ?? 1) - rows.length;
  const lines = [titleOf(occasion), ...rows.map(describeRow), ...(restCount > 0 ? [`and ${restCount} more`] : [])];
  const characters = [...lines.map(printable).filter(Boolean).join('\n')];
  return characters.slice(0, SUMMARY_LENGTH_MAX).join('') + (characters.length > SUMMARY_LENGTH_MAX ? '…' : '');
}
