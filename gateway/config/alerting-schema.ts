/** The keys of weir.yaml by which alerts reach someone. */
import * as z from 'zod';
import { choice, duration, section, text } from '../../drivers/settings.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../runtime/time.js';

const URL_HINT = 'write a URL that starts with http:// or https://, with %25 for a % in a password';

function isHttpUrl(written: string): boolean {
  try {
    const { protocol, username, password } = new URL(written);
    // Node throws on credentials that it cannot decode.
    decodeURIComponent(username + password);
    return protocol === 'http:' || protocol === 'https:';
  } catch {
    return false;
  }
}

/** A URL alone stands for `{ url: … }`. */
export function callTo<const Methods extends readonly string[], Shape extends z.ZodRawShape>(
  methods: Methods,
  more: Shape,
  example = '{ url: "https://example.com/hook" }',
) {
  const keys = {
    url: z.string({ error: URL_HINT }).refine(isHttpUrl, { error: URL_HINT }),
    method: z.preprocess((name) => String(name).toUpperCase(), choice(methods)).optional(),
    headers: z.record(z.string(), text('write text'), { error: 'write it as { name: value }' }).optional(),
    timeout: duration(10, MINUTE_MS, 'write a time such as 10s, up to a minute').optional(),
    ...more,
  };
  return z.preprocess((entry) => (typeof entry === 'string' ? { url: entry } : entry), section(keys, example));
}

const BODY_HINT = 'write text, or a mapping such as { text: "{summary}" }';
export const webhook = callTo(['POST', 'PUT', 'PATCH'], {
  body: z.union([z.string(), z.array(z.unknown()), z.record(z.string(), z.unknown())], { error: BODY_HINT }).optional(),
});

export const heartbeat = callTo(['GET', 'HEAD', 'POST'], {
  every: duration(100, DAY_MS, 'write a time such as 1m').optional(),
});

export const pagingKeys = {
  remind: duration(SECOND_MS, 366 * DAY_MS, 'write a time such as 4h').optional(),
  group: duration(SECOND_MS, HOUR_MS, 'write a time such as 30s, up to an hour').optional(),
};

const TOPIC_HINT = 'write a topic, or false';
const topicOrOff = z.union([z.literal([false, 'false']), z.string({ error: TOPIC_HINT })], { error: TOPIC_HINT });
export const beaconKeys = { statusTopic: topicOrOff.optional(), activeTopic: topicOrOff.optional() };

export type WebhookConfig = z.output<typeof webhook>;
export type HeartbeatConfig = z.output<typeof heartbeat>;
