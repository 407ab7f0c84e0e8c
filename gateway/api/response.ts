import type { ServerResponse } from 'node:http';

const UNREAD_TIMEOUT_MS = 10_000;

/** Ends a response. A client that does not take the rest loses it, and so frees its connection. */
export function finish(response: ServerResponse, rest: string | Uint8Array = ''): void {
  if (response.destroyed || response.writableEnded) return;
  response.setTimeout(UNREAD_TIMEOUT_MS, () => response.destroy()).end(rest);
}

/** `body` is a value, or the bytes of one that is JSON already. */
export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' });
  finish(response, body instanceof Uint8Array ? body : `${JSON.stringify(body)}\n`);
}
