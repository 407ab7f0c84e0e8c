import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coerceNumber } from '../../../runtime/input/coerce.ts';
import { doubtOfTime } from '../../../runtime/input/timestamps.ts';
import { TimeZone } from '../../../runtime/time-zone.ts';

const COLUMN = { name: 'time', type: 'TIMESTAMP', inSeconds: false };

function read(raw, dateOrder, zone) {
  const outcome = coerceNumber(raw, COLUMN, { dateOrder, zone });
  return outcome.reason ?? new Date(outcome).toISOString();
}

test.each([
  ['2024-01-31 22:15'],
  ['2024/1/31  22:15:00'],
  ['2024-01-31T23:15:00,000+01:00'],
  ['2024-01-31 17:15:00 -0500'],
  ['20240131T221500Z'],
  ['20240131_2215'],
  ['31.01.2024 22:15'],
  ['31. 1. 2024 22:15'],
  ['1/31/2024, 10:15:00\u202fPM'],
  ['31 Jan 2024 22:15'],
  ['31-JAN-24 10:15 p.m.'],
  ['January 31st, 2024 at 10:15pm'],
  ['Wed, 31 Jan 2024 22:15:00 GMT'],
  ['Wed Jan 31 22:15:00 UTC 2024'],
  ['Wed Jan 31 2024 23:15:00 GMT+0100 (Central European Standard Time)'],
  ['31/01/24 22:15', 'DMY'],
  ['24/01/31 22:15', 'YMD'],
  ['2024-01-31 22:15', 'DMY'],
  ['20240131221500', 'YMD'],
  ['45322.92708', 'EXCEL'],
  [1706739300, 'EXCEL'],
  [1706739300, 'YMD'],
])('reads %s', (text, order) => {
  expect(read(text, order)).toBe('2024-01-31T22:15:00.000Z');
});

test.each([
  ['01/02/2024', undefined, 'ambiguous-date'],
  ['01.02.2024 10:00', undefined, 'ambiguous-date'],
  ['31/01/24', undefined, 'ambiguous-date'],
  ['01/02/2024', 'DMY', '2024-02-01T00:00:00.000Z'],
  ['01/02/2024', 'MDY', '2024-01-02T00:00:00.000Z'],
  ['02/02/2024 12:30 AM', undefined, '2024-02-02T00:30:00.000Z'],
  ['31/12/69 12:30 PM', 'DMY', '1969-12-31T12:30:00.000Z'],
  ['13/01/2024', 'MDY', 'date-order'],
  ['30/02/2024', undefined, 'bad-value'],
  ['2024-01-31 13:00 PM', undefined, 'bad-value'],
  ['2024-01-31 24:00', undefined, 'bad-value'],
  ['2024-01-31 10:00 CST', undefined, 'bad-value'],
  ['1 Mayhem 2024', undefined, 'bad-value'],
  ['1.2.3', undefined, 'bad-value'],
  [45322, undefined, '1970-01-01T00:00:45.322Z'],
])('%s in the order %s is %s', (text, order, outcome) => {
  expect(read(text, order)).toBe(outcome);
});

test('a date serial is local time', () => {
  expect(read(45322.5, 'EXCEL', new TimeZone('Europe/Prague'))).toBe('2024-01-31T11:00:00.000Z');
});

test('with no order given, a date is read rightly or refused', () => {
  const days = fc.date({ min: new Date('1970-01-01'), max: new Date('2068-12-31'), noInvalidDate: true });
  const property = fc.property(days, fc.nat(4), (date, spelling) => {
    const [year, month, day] = date.toISOString().split(/[-T]/);
    const short = year.slice(2);
    const parts = [
      [day, month, year],
      [month, day, year],
      [day, month, short],
      [month, day, short],
      [short, month, day],
    ];
    expect([`${year}-${month}-${day}T00:00:00.000Z`, 'ambiguous-date']).toContain(read(parts[spelling].join('/')));
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
});

test.each([
  ['45322.5', /--dates excel/],
  [20240131, /--dates YMD/],
  ['31/01/2024', /--dates DMY/],
  ['2024-01-31', /^$/],
  ['31 Jan 2024', /^$/],
  [1706739300, /^$/],
  [1000, /^$/],
])('the doubt about %s', (raw, doubt) => {
  expect(doubtOfTime(raw, COLUMN, {}) ?? '').toMatch(doubt);
});
