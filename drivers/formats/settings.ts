/** What formats take under `settings`. These stand apart from the decoders, which are loaded on demand. */
import * as z from 'zod';
import { choice, section, text } from '../settings.js';
import { compilePattern } from './pattern.js';

export const DOCUMENT_SETTINGS = section(
  { records: text('write the path of the list of readings, such as data.readings').optional() },
  '{ records: data.readings }',
);

export const KEY_VALUE_SETTINGS = section(
  { separator: z.enum(['=', ':'], { error: 'write "=" or ":"' }).optional() },
  '{ separator: ":" }',
);

const pattern = text("write one between single quotes, such as 'T=(?<temp>\\S+)'").transform((source, context) => {
  const compiled = compilePattern(source);
  if (typeof compiled !== 'string') return compiled;
  context.issues.push({ code: 'custom', message: compiled, input: source });
  return z.NEVER;
});

export const REGEX_SETTINGS = section({ pattern }, "{ pattern: 'T=(?<temp>\\S+)' }");

const layout = choice(['wide', 'long']).optional();

export const LAYOUT_SETTINGS = section({ layout }, '{ layout: long }');

export const INFLUX_SETTINGS = section(
  {
    layout,
    precision: choice(['ns', 'us', 'ms', 's', 'm', 'h']).optional(),
    measurement: text('name the measurement to take').optional(),
  },
  '{ precision: ms }',
);

export type InfluxSettings = z.output<typeof INFLUX_SETTINGS>;
