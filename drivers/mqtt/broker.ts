import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { Aedes } from 'aedes';
import type { Closable } from '../transport.js';

const CONNECTIONS_MAX = 1024;

export interface Address {
  readonly host: string;
  /** 0 picks a free one. */
  readonly port: number;
}

export interface Broker extends Closable {
  /** Where a client on this machine reaches it. */
  readonly url: string;
}

/** Starts the embedded broker, which speaks MQTT 3.1.1 and keeps everything in memory. */
export async function startBroker({ host, port }: Address): Promise<Broker> {
  const aedes = await Aedes.createBroker();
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
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    await close();
    throw error;
  }
  const { address, family, port: chosen } = server.address() as AddressInfo;
  const local = address.replace(/^0\.0\.0\.0$/, '127.0.0.1').replace(/^::$/, '::1');
  return { url: `mqtt://${family === 'IPv6' ? `[${local}]` : local}:${chosen}`, close };
}
