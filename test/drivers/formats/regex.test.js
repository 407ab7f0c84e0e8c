import { expect, test } from 'vitest';
import { createRegexDecoder } from '../../../drivers/formats/regex.ts';
import { REGEX_SETTINGS } from '../../../drivers/formats/settings.ts';
import { expectToSurviveFuzzing, feed, openFormat } from '../../support/decode.js';

function open(source) {
  const { pattern } = REGEX_SETTINGS.parse({ pattern: source });
  return openFormat((fields, readings) => createRegexDecoder(fields, readings, pattern), { tag: 'TEXT', temp: 'REAL' });
}

test('named groups are fields, and one that matches nothing is NULL', () => {
  const lines = ['> #007 T=21.5°C', 'T=°C', 'booting', 'x'.repeat(5000)];
  expect(feed(open(String.raw`(?:#(?P<Tag>\d+) )?(?i:t)=(?<temp>[\d.]*)°C`), lines)).toMatchObject({
    rows: [
      ['007', '21.5'],
      [null, null],
    ],
    rejected: ['no-match', 'too-long'],
  });
});

test.each(['^(?<tag>(a+)+)$', '^(?<tag>(a|aa)*)$', '(?<tag>a*a*a*a*a*a*)$^'])('%s cannot be made to hang', (source) => {
  expect(feed(open(source), [`${'a'.repeat(4000)}!`]).rejected).toEqual(['no-match']);
});

test.each([
  ['(?<temp>', /missing closing/],
  [String.raw`(\d+)`, /name a group/],
  ['(?<temp>a)(?=b)', /lookaheads/],
  [String.raw`(?<temp>a)\1`, /backreferences/],
  [String.raw`(?<temp>a)\k<temp>`, /backreferences/],
  ['(?<temp>a{1000}b{1000}c{1000})', /too large/],
])('the pattern %s is refused', (pattern, hint) => {
  expect(REGEX_SETTINGS.safeParse({ pattern }).error?.issues[0].message).toMatch(hint);
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(() => open(String.raw`^(?<tag>\w+) (?<temp>\S+)`), ['a7 21.5'], { asText: true });
});
