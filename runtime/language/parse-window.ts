import { refuse, type Span } from '../errors.js';
import { DAY_MS, SECOND_MS } from '../time.js';
import { TimeZone } from '../time-zone.js';
import type { Cursor } from './cursor.js';
import { parseDuration } from './parse-duration.js';
import type { Fill, Name, WindowShape, WindowSyntax } from './syntax.js';

export function parseWindow(cursor: Cursor): WindowSyntax | undefined {
  if (!cursor.accept('[')) return undefined;
  const before = parsePartition(cursor);
  const shape = parseShape(cursor);
  const window = { ...shape, partition: before ?? parsePartition(cursor) ?? [], fill: parseFill(cursor) };
  cursor.expect(']');
  return window;
}

export function parseFill(cursor: Cursor): Fill | undefined {
  const first = cursor.peek().span;
  if (!cursor.accept('FILL')) return undefined;
  const isPrevious = cursor.accept('PREVIOUS');
  if (!isPrevious) cursor.expect('NULL');
  return { mode: isPrevious ? 'previous' : 'null', span: cursor.spanFrom(first) };
}

/** A window has only its own stream's columns, so a name in front of one adds nothing. */
function parsePartition(cursor: Cursor): Name[] | undefined {
  if (!cursor.acceptPhrase(cursor.keyword() === 'PARTITIONS' ? 'PARTITIONS' : 'PARTITION', 'BY')) return undefined;
  return cursor.list(() => {
    const first = cursor.name('a column');
    return cursor.accept('.') ? cursor.name('a column') : first;
  });
}

function parseShape(cursor: Cursor): WindowShape {
  if (cursor.accept('NOW'))
    return { kind: 'sliding', rangeMs: cursor.accept('-') ? parseDuration(cursor) : 1, delayMs: 0 };
  if (cursor.accept('TODAY')) return { kind: 'today', zone: parseZone(cursor) };
  if (cursor.accept('SESSION')) return { kind: 'session', gapMs: parseDuration(cursor) };
  if (cursor.accept('SIZE')) return parseSize(cursor);
  const isRows = cursor.accept('ROWS');
  if (!isRows) cursor.expect('RANGE');
  if (cursor.accept('UNBOUNDED')) return { kind: 'unbounded' };
  if (isRows)
    return { kind: 'rows', size: cursor.wholeNumber(1), slide: cursor.accept('SLIDE') ? cursor.wholeNumber(1) : 1 };
  const first = cursor.peek().span;
  const rangeMs = parseDuration(cursor);
  if (cursor.accept('SLIDE')) return parseSteps(cursor, rangeMs, parseDuration(cursor), first);
  return { kind: 'sliding', rangeMs, delayMs: parseDelay(cursor) };
}

/** StreamSQL's spelling, in which a time with no unit is in seconds. */
function parseSize(cursor: Cursor): WindowShape {
  const first = cursor.peek().span;
  if (cursor.keyword(1) === 'ADVANCE' && cursor.keyword(3) === 'TUPLES') {
    const size = cursor.wholeNumber(1);
    cursor.take();
    const slide = cursor.wholeNumber(1);
    cursor.take();
    return { kind: 'rows', size, slide };
  }
  const parseTime = (following: string): number =>
    cursor.keyword(1) === following ? cursor.wholeNumber(1) * SECOND_MS : parseDuration(cursor);
  const rangeMs = parseTime('ADVANCE');
  cursor.expect('ADVANCE');
  const slideMs = parseTime('TIME');
  cursor.accept('TIME');
  return parseSteps(cursor, rangeMs, slideMs, first);
}

function parseSteps(cursor: Cursor, rangeMs: number, slideMs: number, first: Span): WindowShape {
  const zoneBefore = parseZone(cursor);
  const delayMs = parseDelay(cursor);
  const zone = zoneBefore ?? parseZone(cursor);
  if (zone !== undefined && (rangeMs % DAY_MS !== 0 || slideMs % DAY_MS !== 0)) {
    refuse(
      'bad-duration',
      cursor.spanFrom(first),
      'a window with a ZONE counts in whole days',
      'shorter steps need no zone',
    );
  }
  return { kind: 'stepped', rangeMs, slideMs, delayMs, zone };
}

function parseDelay(cursor: Cursor): number {
  return cursor.accept('DELAY') ? parseDuration(cursor, 0) : 0;
}

function parseZone(cursor: Cursor): string | undefined {
  if (!cursor.accept('ZONE')) return undefined;
  if (cursor.peek().kind !== 'string') cursor.fail('a time zone', "write it between quotes: 'Europe/Prague'");
  const { text, span } = cursor.take();
  return new TimeZone(text, span).name;
}
