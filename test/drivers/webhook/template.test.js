import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BodyTemplate } from '../../../drivers/webhook/template.ts';
import { problemOf } from '../../support/engine.js';

const FIRE = {
  query: 'warm',
  time: 1_700_000_000_000,
  op: 'fire',
  row: { sensor: 'a', temp: 31.5 },
  id: 'f00d',
  severity: 'critical',
};
const FORM = 'application/x-www-form-urlencoded';

function render(body, changes = {}, type = undefined) {
  const notice = { ...FIRE, ...changes };
  return new BodyTemplate(body, type, ['sensor', 'temp']).render({ notice, gateway: 'north', keys: ['sensor'] });
}

test('no value changes the shape of a body', () => {
  const awkward = fc.string({ unit: fc.constantFrom(...'"\\\n\0{}&=+% <é😀', '{query}', '$&') });
  const check = (sensor) => {
    const changes = { row: { sensor, temp: 1 } };
    const wanted = { text: `a "${sensor}"`, whole: sensor, temp: 1 };
    expect(JSON.parse(render({ text: 'a "{sensor}"', whole: '{sensor}', temp: '{temp}' }, changes))).toEqual(wanted);
    expect(JSON.parse(render('{"text": "a \\"{sensor}\\"", "whole": {sensor}, "temp": {temp}}', changes))).toEqual(
      wanted,
    );
    for (const form of ['to=me&text={sensor}', { to: 'me', text: '{sensor}' }])
      expect(Object.fromEntries(new URLSearchParams(render(form, changes, FORM)))).toEqual({ to: 'me', text: sensor });
  };
  fc.assert(fc.property(awkward, check), { seed: 6 });
});

test('markup is escaped by the content type, or by a filter', () => {
  const changes = { row: { sensor: '<!channel> & "co"' } };
  expect(render('<a>{sensor}</a>', changes, 'text/xml')).toBe('<a>&lt;!channel&gt; &amp; &quot;co&quot;</a>');
  expect(JSON.parse(render({ text: '{sensor|slack}' }, changes)).text).toBe('&lt;!channel&gt; &amp; "co"');
});

test.each([
  ['{summary}', {}, 'north: warm fired (critical)\nsensor=a temp=31.5'],
  ['{title}', { test: true }, '[TEST] north: warm fired (critical)'],
  ['{title}', { reminder: true }, 'north: warm is still raised (critical)'],
  ['{title}', { op: 'clear', reason: 'forgotten' }, 'north: warm cleared (forgotten)'],
  ['{summary}', { op: 'gap', row: {}, severity: undefined, gap: { dropped: 2 } }, 'north: warm lost 2 results'],
  [
    '{summary}',
    { group: { count: 3, alerts: [FIRE] } },
    'north: warm fired ×3 (critical)\nsensor=a temp=31.5\nand 2 more',
  ],
  ['{key} {row.TEMP} {reason}.', {}, 'sensor=a 31.5 .'],
  ['{time|iso} {end|iso}', {}, '2023-11-14T22:13:20Z 2200-01-01T00:00:00Z'],
  ['{end|iso}', { op: 'clear' }, '2023-11-14T22:13:20Z'],
  ['{end|iso}', { test: true }, '2023-11-14T22:18:20Z'],
])('%s with %j', (body, changes, wanted) => {
  expect(render(body, changes)).toBe(wanted);
});

test.each([
  ['{sensro}', 'did you mean sensor?'],
  ['{constructor}', 'choose from'],
  ['{time|isoo}', 'did you mean iso?'],
  ['{{query}}', '{query}'],
  ['{"text": "{query}",}', 'as YAML'],
])('%s is refused', (body, hint) => {
  expect(problemOf(() => render(body))).toMatchObject({ code: 'bad-template', hint: expect.stringContaining(hint) });
});
