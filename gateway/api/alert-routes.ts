import type { IncomingMessage } from 'node:http';
import * as z from 'zod';
import { duration, section, text } from '../../drivers/settings.js';
import { refuse } from '../../runtime/errors.js';
import type { AlertActions } from '../alerts/actions.js';
import { ALERT_ROUTES } from '../alerts/protocol.js';
import { readJson } from './request.js';

/** Each is done between two turns, and answered once it is committed. */
export type WithAlerts = <Outcome>(act: (actions: AlertActions) => Outcome | Promise<Outcome>) => Promise<Outcome>;

export interface JsonRoute {
  readonly method: 'GET' | 'POST';
  answer(request: IncomingMessage): Promise<object>;
}

function shortText(lengthMax: number) {
  const error = `write text of up to ${lengthMax} characters`;
  return text(error).refine((written) => written.length <= lengthMax, { error });
}

const KEY_HINT = 'write it as {"sensor": 3}';
const keyValue = z.union([z.string(), z.number(), z.boolean(), z.null()], { error: KEY_HINT });
const fields = {
  alert: shortText(256).optional(),
  key: z.record(z.string(), keyValue, { error: KEY_HINT }).optional(),
  origin: shortText(256).optional(),
  all: z.boolean({ error: 'write true or false' }).optional(),
  by: shortText(64).default('api'),
  note: shortText(256).optional(),
};
const plain = section(fields, '{"alert": "warm"}');
const timed = section(
  { ...fields, for: duration(1, Infinity, 'write a time such as 2h').optional(), until: shortText(64).optional() },
  '{"alert": "warm", "for": "2h"}',
);

export function alertRoutes(withAlerts: WithAlerts): Map<string, JsonRoute> {
  const get = (action: 'list' | 'history'): JsonRoute => ({
    method: 'GET',
    answer: () => withAlerts<object>((actions) => actions[action]()),
  });
  const post = (
    action: 'ack' | 'silence' | 'unsilence' | 'forget' | 'test',
    schema: typeof plain | typeof timed,
  ): JsonRoute => ({
    method: 'POST',
    async answer(request) {
      const asked = check(schema, await readJson(request, 'send {"alert": "warm"} as application/json'));
      return withAlerts<object>((actions) => actions[action](asked));
    },
  });
  return new Map([
    [ALERT_ROUTES.list, get('list')],
    [ALERT_ROUTES.history, get('history')],
    [ALERT_ROUTES.ack, post('ack', plain)],
    [ALERT_ROUTES.silence, post('silence', timed)],
    [ALERT_ROUTES.unsilence, post('unsilence', plain)],
    [ALERT_ROUTES.forget, post('forget', plain)],
    [ALERT_ROUTES.test, post('test', plain)],
  ]);
}

function check<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const outcome = schema.safeParse(body);
  if (outcome.success) return outcome.data;
  const [issue] = outcome.error.issues;
  const message =
    issue.code === 'unrecognized_keys'
      ? `unknown field ${issue.keys[0]}`
      : `${String(issue.path[0] ?? 'the body')} has a wrong value`;
  return refuse('bad-request', undefined, message, issue.message);
}
