import type { IncomingMessage } from 'node:http';
import { isLoopback } from '../../drivers/address.js';
import { BAD_REQUEST, BODY_BYTES_MAX, Refusal } from './protocol.js';

/**
 * Loopback keeps other machines out, but not a web page in a browser on this one. Such a page gives itself away by its
 * Origin or, if it has pointed its own name at this machine, by the Host.
 */
export function checkSender({ headers: { host = '', origin } }: IncomingMessage): void {
  if (!isLoopback(host.replace(/:\d+$/, ''))) {
    const hint = 'call the gateway 127.0.0.1 or localhost';
    throw new Refusal(403, { code: 'foreign-host', message: 'the Host header names another machine', hint });
  }
  if (origin !== undefined && origin !== `http://${host}`)
    throw new Refusal(403, { code: 'foreign-origin', message: 'pages from other origins may not use this API' });
}

/** The `sql` of a JSON body. */
export async function readSql(request: IncomingMessage): Promise<string> {
  const hint = 'send {"sql": "SELECT …"} as application/json';
  const sql = ((await readJson(request, hint)) as { sql?: unknown } | null)?.sql;
  if (typeof sql === 'string') return sql;
  throw new Refusal(BAD_REQUEST, { code: 'bad-request', message: 'the body has no text named sql', hint });
}

export async function readJson(request: IncomingMessage, hint: string): Promise<unknown> {
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? ''))
    throw new Refusal(415, { code: 'bad-content-type', message: 'the body is not marked as JSON', hint });
  const body = await readBody(request);
  try {
    return JSON.parse(body.toString());
  } catch {
    throw new Refusal(BAD_REQUEST, { code: 'bad-request', message: 'the body is not JSON', hint });
  }
}

/** The rest of a body that is too large is read and thrown away, since a client that is cut off never sees why. */
export function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let byteCount = 0;
    request.on('data', (chunk: Buffer) => {
      byteCount += chunk.length;
      if (byteCount <= BODY_BYTES_MAX) chunks.push(chunk);
    });
    request.on('end', () => {
      const message = `the body has more than ${BODY_BYTES_MAX} bytes`;
      if (byteCount <= BODY_BYTES_MAX) resolve(Buffer.concat(chunks));
      else reject(new Refusal(413, { code: 'body-too-large', message, hint: 'send it in parts' }));
    });
    request.on('error', reject);
  });
}
