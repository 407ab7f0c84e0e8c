import * as z from 'zod';
import { text } from '../../drivers/settings.js';
import { callTo } from './alerting-schema.js';

const TAGS_HINT = 'list the columns that are tags, as in [sensor, region]';

export const influx = callTo(
  ['POST'],
  {
    token: text('write a token').optional(),
    org: text('write the name of an organisation').optional(),
    bucket: text('write the name of a bucket').optional(),
    database: text('write the name of a database').optional(),
    username: text('write a user name').optional(),
    password: text('write a password').optional(),
    tags: z.array(text(TAGS_HINT), { error: TAGS_HINT }).optional(),
  },
  '{ url: "http://127.0.0.1:8086", database: weir }',
);

export type InfluxConfig = z.output<typeof influx>;
