import { createServer, type Socket } from 'node:net';
import { Aedes } from 'aedes';
import { type Address, listen } from '../address.js';
import type { Closable } from '../transport.js';

const CONNECTIONS_MAX = 1024;
/** Publishers wait while a subscriber's socket is full, so one that has stalled must go soon. */
const DRAIN_TIMEOUT_MS = 2000;

export interface Broker extends Closable {
  /** Where a client on this machine reaches it. */
  readonly url: string;
}

/**
 * Starts the embedded broker, which speaks MQTT 3.1.1 and keeps everything in memory.
 * `onStalled` hears the id of each client that is dropped for not reading.
 */
export async function startBroker(address: Address, onStalled?: (client: string) => void): Promise<Broker> {
  const aedes = await Aedes.createBroker({ drainTimeout: DRAIN_TIMEOUT_MS });
  // The library gives this error no code, and repeats it for each write that was waiting.
  const stalled = new WeakSet<object>();
  aedes.on('clientError', (client, { message }) => {
    if (message !== 'drain timeout' || stalled.has(client)) return;
    stalled.add(client);
    onStalled?.(client.id);
  });
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
    aedes.handle(socket);
  });
  server.maxConnections = CONNECTIONS_MAX;
  const close = async (): Promise<void> => {
    server.close();
    // The broker closes only its clients, and a socket that never said CONNECT would keep the process alive.
    for (const socket of sockets) socket.destroy();
    await new Promise<void>((resolve) => aedes.close(resolve));
  };
  try {
    return { url: `mqtt://${await listen(server, address)}`, close };
  } catch (error) {
    await close();
    throw error;
  }
}
