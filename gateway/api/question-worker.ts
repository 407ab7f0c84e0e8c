/** A thread that answers one question and ends. */

import { parentPort, workerData } from 'node:worker_threads';
import { WeirError } from '../../runtime/errors.js';
import { answer } from '../../runtime/questions/answer.js';
import type { Column } from '../../runtime/values.js';
import { fetchAt } from './block-ferry.js';
import type { ErrorBody } from './protocol.js';

export interface Reply {
  readonly columns: readonly Column[];
  /** The whole answer as JSON, made here so that the gateway's own thread never has to walk its rows. */
  readonly json: Uint8Array;
}

export type WorkerMessage = Reply | { readonly error: ErrorBody };

try {
  const outcome = answer(workerData.question, {}, undefined, fetchAt(workerData.landing));
  const json = new TextEncoder().encode(`${JSON.stringify(outcome)}\n`);
  parentPort?.postMessage({ columns: outcome.columns, json } satisfies WorkerMessage, [json.buffer]);
} catch (error) {
  if (!(error instanceof WeirError)) throw error;
  const { code, message, hint } = error;
  parentPort?.postMessage({ error: { code, message, hint } } satisfies WorkerMessage);
}
