import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * A local server that keeps each request, and is closed with the test. It answers with the next of `replies`, each a
 * status or `[status, headers, body]` or 'never', and after those with `status`.
 */
export async function hookServer(replies = []) {
  const hook = { requests: [], replies, status: 200, bodies: () => hook.requests.map(({ body }) => JSON.parse(body)) };
  const server = createServer(async (request, response) => {
    const { method, url: path, headers } = request;
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const [status, more, answer = 'ok'] = [replies.shift() ?? hook.status].flat();
    hook.requests.push({ method, path, headers, body, status });
    if (status !== 'never') response.writeHead(status, more).end(answer);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return Object.assign(hook, { url: `http://127.0.0.1:${server.address().port}` });
}
