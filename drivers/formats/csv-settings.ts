import type * as z from 'zod';
import { section, text } from '../settings.js';

export const CSV_SETTINGS = section({ delimiter: text('write one character').optional() }, '{ delimiter: ";" }');

export type CsvSettings = z.output<typeof CSV_SETTINGS>;
