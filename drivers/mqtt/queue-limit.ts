import type { Aedes, PublishPacket } from 'aedes';

const QUEUED_BYTES_MAX = 8 * 1024 * 1024;
/** Allowed for each message, besides its topic and payload. */
const MESSAGE_BYTES = 400;

/** The part of the library's store that it has no types for. */
interface Queues {
  outgoingEnqueueCombi(subscriptions: { clientId: string }[], packet: PublishPacket): Promise<void>;
}

/**
 * The embedded broker queues without limit for a persistent session whose client is away, and another gateway's input has
 * one. With this, all such queues together hold `QUEUED_BYTES_MAX`, and newer messages are dropped.
 */
export function limitQueues(aedes: Aedes, onDropped: (clientId: string) => void): void {
  const { persistence, clients } = aedes as unknown as { persistence: Queues; clients: Record<string, unknown> };
  const enqueue = persistence.outgoingEnqueueCombi.bind(persistence);
  const queuedBytes = new Map<string, number>();
  let totalBytes = 0;
  aedes.on('client', ({ id }) => {
    totalBytes -= queuedBytes.get(id) ?? 0;
    queuedBytes.delete(id);
  });
  persistence.outgoingEnqueueCombi = (subscriptions, packet) => {
    const bytes = MESSAGE_BYTES + packet.topic.length + packet.payload.length;
    const admitted = subscriptions.filter(({ clientId }) => {
      if (clientId in clients) return true;
      if (totalBytes + bytes > QUEUED_BYTES_MAX) {
        onDropped(clientId);
        return false;
      }
      totalBytes += bytes;
      queuedBytes.set(clientId, (queuedBytes.get(clientId) ?? 0) + bytes);
      return true;
    });
    return enqueue(admitted, packet);
  };
}
