/** What formats take under `settings`. These stand apart from the decoders, so that checking a config loads none of them. */
import * as z from 'zod';
import { section, text } from '../settings.js';

export const DOCUMENT_SETTINGS = section(
  { records: text('write the path of the list of readings, such as data.readings').optional() },
  '{ records: data.readings }',
);

export const KEY_VALUE_SETTINGS = section(
  { separator: z.enum(['=', ':'], { error: 'write "=" or ":"' }).optional() },
  '{ separator: ":" }',
);
