import { createServer, type Socket } from 'node:net';
import { Aedes, type PublishPacket } from 'aedes';
import { type Address, listen } from '../address.js';
import { sampleOf } from '../text.js';
import type { Closable } from '../transport.js';
import { CLIENT_ID_PREFIX } from './endpoint.js';
import { Handover } from './handover.js';
import { limitPackets } from './packet-limit.js';
import { limitQueues } from './queue-limit.js';

const PAYLOAD_BYTES_MAX = 1024 * 1024;
const CONNECTIONS_MAX = 1024;
/** Publishers wait while a subscriber's socket is full, so one that has stalled must go soon. */
const DRAIN_TIMEOUT_MS = 2000;

export interface Broker extends Closable {
  /** Where a client on this machine reaches it. */
  readonly url: string;
}

/** Hears of each client or message that is dropped. */
export type OnDropped = (reason: 'stalled' | 'too-long' | 'queue-full', message: string) => void;

/** Starts the embedded broker, which speaks MQTT 3.1.1 and keeps everything in memory. It waits for `inputCount` inputs. */
export async function startBroker(address: Address, onDropped?: OnDropped, inputCount = 0): Promise<Broker> {
  const isTooLong = ({ payload }: PublishPacket): boolean => payload.length > PAYLOAD_BYTES_MAX;
  const aedes = await Aedes.createBroker({
    drainTimeout: DRAIN_TIMEOUT_MS,
    // It has been cut short. Only the gateway's inputs get it, so that they count it as they turn it away.
    authorizeForward: (client, packet) =>
      isTooLong(packet) && !client.id.startsWith(CLIENT_ID_PREFIX) ? null : handover.forward(client, packet),
  });
  const authorizePublish = aedes.authorizePublish.bind(aedes);
  aedes.authorizePublish = (client, packet, done) => {
    if (isTooLong(packet)) {
      packet.retain = false;
      const what = `a message of more than ${PAYLOAD_BYTES_MAX} bytes on ${sampleOf(packet.topic)}`;
      onDropped?.('too-long', `the embedded broker dropped ${what}`);
    }
    authorizePublish(client, packet, done);
  };
  const handover: Handover = new Handover(aedes, inputCount);
  limitQueues(aedes, (id) =>
    onDropped?.('queue-full', `the embedded broker has no more room for messages to ${sampleOf(id)}, which is away`),
  );
  // The library gives this error no code, and repeats it for each write that was waiting.
  const stalled = new WeakSet<object>();
  aedes.on('clientError', (client, { message }) => {
    if (message !== 'drain timeout' || stalled.has(client)) return;
    stalled.add(client);
    onDropped?.('stalled', `the embedded broker dropped the client ${sampleOf(client.id)}, which had stopped reading`);
  });
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
    limitPackets(socket, PAYLOAD_BYTES_MAX);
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
