import { foldName } from '../../runtime/names.js';
import type { Result } from '../../runtime/results.js';
import type { Value } from '../../runtime/values.js';
import { RetainedRows } from './retained-rows.js';
import type { Message } from './send-queue.js';
import type { TopicTemplate } from './topics.js';

const BATCH_RESULTS_MAX = 100;

/** `each` result a message, a `batch` of them as a list, or only the `latest` for each topic. */
export type Packing = 'each' | 'batch' | 'latest';

export interface MessageSettings {
  readonly topic: TopicTemplate;
  readonly packing: Packing;
  readonly encode: (value: unknown) => Buffer;
  /** Only a view's rows are ever deleted. */
  readonly isView: (query: string) => boolean;
}

/** Packs one output's results into messages. */
export class MessagePacker {
  readonly #retained = new RetainedRows();
  readonly #settings: MessageSettings;

  constructor(settings: MessageSettings) {
    this.#settings = settings;
  }

  /** Takes results that were made together. */
  pack(results: readonly Result[]): Message[] {
    const { topic: template, packing, encode } = this.#settings;
    const topicOf = (result: Result): string => template.fill((placeholder) => valueIn(result, placeholder));
    if (packing === 'each') return results.map((result) => message(topicOf(result), encode(result), [result]));

    const byTopic = new Map<string, Result[]>();
    for (const result of results) {
      const topic = topicOf(result);
      if (!byTopic.get(topic)?.push(result)) byTopic.set(topic, [result]);
    }
    return [...byTopic].flatMap(([topic, held]) =>
      packing === 'batch'
        ? chunksOf(held).map((chunk) => message(topic, encode(chunk), chunk))
        : this.#packLatest(topic, held),
    );
  }

  #packLatest(topic: string, results: readonly Result[]): Message[] {
    let last: Result | undefined;
    for (const result of results) {
      if (result.op !== 'delete') this.#retained.publish(topic, result, this.#settings.isView(result.query));
      else if (!this.#retained.withdraw(topic, result)) continue;
      last = result;
    }
    if (last === undefined) return [];
    return [message(topic, last.op === 'delete' ? Buffer.alloc(0) : this.#settings.encode(last), [last])];
  }
}

function message(topic: string, payload: Buffer, held: readonly Result[]): Message {
  return { topic, payload, resultCount: held.length, isAlert: held.some(({ id }) => id !== undefined) };
}

function valueIn({ query, row }: Result, placeholder: string): Value {
  const folded = foldName(placeholder);
  if (folded === 'query') return query;
  const value = Object.entries(row).find(([name]) => foldName(name) === folded)?.[1] ?? null;
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

function chunksOf(results: readonly Result[]): Result[][] {
  const count = Math.ceil(results.length / BATCH_RESULTS_MAX);
  return Array.from({ length: count }, (_, index) =>
    results.slice(index * BATCH_RESULTS_MAX, (index + 1) * BATCH_RESULTS_MAX),
  );
}
