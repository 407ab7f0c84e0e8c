import { foldName } from '../../runtime/names.js';
import type { Result } from '../../runtime/results.js';
import type { Value } from '../../runtime/values.js';
import type { Message } from './send-queue.js';
import type { TopicTemplate } from './topics.js';

const BATCH_RESULTS_MAX = 100;

/** `each` result a message, a `batch` of them as a list, or only the `latest` for each topic. */
export type Packing = 'each' | 'batch' | 'latest';

export interface MessageSettings {
  readonly topic: TopicTemplate;
  readonly packing: Packing;
  readonly encode: (value: unknown) => Buffer;
}

/** Packs results that were made together into messages. */
export function packMessages(results: readonly Result[], settings: MessageSettings): Message[] {
  const { topic: template, packing, encode } = settings;
  const topicOf = (result: Result): string => template.fill((placeholder) => valueIn(result, placeholder));
  const message = (topic: string, payload: Buffer, held: readonly Result[]): Message => ({
    topic,
    payload,
    resultCount: held.length,
    isAlert: held.some(({ id }) => id !== undefined),
  });
  if (packing === 'each') return results.map((result) => message(topicOf(result), encode(result), [result]));

  const byTopic = new Map<string, Result[]>();
  for (const result of results) {
    const topic = topicOf(result);
    if (!byTopic.get(topic)?.push(result)) byTopic.set(topic, [result]);
  }
  return [...byTopic].flatMap(([topic, held]) => {
    if (packing === 'batch') return chunksOf(held).map((chunk) => message(topic, encode(chunk), chunk));
    // An instant's deletes come before its inserts, so a delete is last only if nothing took the row's place.
    const last = held[held.length - 1];
    return message(topic, last.op === 'delete' ? Buffer.alloc(0) : encode(last), [last]);
  });
}

function valueIn({ query, row }: Result, placeholder: string): Value {
  const folded = foldName(placeholder);
  if (folded === 'query') return query;
  return Object.entries(row).find(([name]) => foldName(name) === folded)?.[1] ?? null;
}

function chunksOf(results: readonly Result[]): Result[][] {
  const count = Math.ceil(results.length / BATCH_RESULTS_MAX);
  return Array.from({ length: count }, (_, index) =>
    results.slice(index * BATCH_RESULTS_MAX, (index + 1) * BATCH_RESULTS_MAX),
  );
}
