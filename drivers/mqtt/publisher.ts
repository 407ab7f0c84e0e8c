import { type MqttClient, ReasonCodes } from 'mqtt';
import type { Clock } from '../clock.js';
import { codeOf } from '../system-errors.js';
import { encodeLength } from './packet-limit.js';

export type Qos = 0 | 1 | 2;

/** Why a message was not taken. `code` is a reason code of MQTT 5. */
export interface Denial {
  readonly code: number;
  readonly reason: string;
}

export interface Publication {
  readonly topic: string;
  readonly payload: Buffer;
  readonly qos: Qos;
  readonly retain: boolean;
}

type Done = (denial?: Denial) => void;

const PUBLISH = 0x30;
const ID_MAX = 0xffff;
const TOPIC_BYTES_MAX = 0xffff;
/** A packet's type, length, topic length, id and empty properties, at their longest. */
export const HEADER_BYTES = 10;
const FIRST_FAILURE = 0x80;
const TOPIC_NAME_INVALID = 0x90;
const RETAIN_NOT_SUPPORTED = 0x9a;

function denialOf(code: number): Denial {
  return { code, reason: `the broker says: ${ReasonCodes[code as keyof typeof ReasonCodes] ?? `code ${code}`}` };
}

/**
 * Publishes on one connection. The library makes seven writes and kilobytes of garbage for each message, which was most
 * of what a busy output cost. So at QoS 0 and 1, all that is published at one time is laid out here, in one buffer.
 * Memory: the messages in flight, which the caller limits.
 */
export class Publisher {
  #lastId = 0;
  #unwritten: { readonly publication: Publication; readonly id: number; readonly done: Done }[] = [];
  #unwrittenBytesMax = 0;
  readonly #unanswered = new Map<number, Done>();
  readonly #client: MqttClient;
  readonly #clock: Clock;

  constructor(client: MqttClient, clock: Clock) {
    [this.#client, this.#clock] = [client, clock];
    // The library passes over an answer to what it did not send.
    client.on('packetreceive', (packet) => {
      if (packet.cmd !== 'puback') return;
      const { messageId = 0, reasonCode = 0 } = packet;
      const done = this.#unanswered.get(messageId);
      this.#unanswered.delete(messageId);
      done?.(reasonCode >= FIRST_FAILURE ? denialOf(reasonCode) : undefined);
    });
  }

  /** Calls `done` later, or never if the connection fails first. */
  publish(publication: Publication, done: Done): void {
    const { topic, payload, qos, retain } = publication;
    const topicBytes = Buffer.byteLength(topic);
    if (topicBytes > TOPIC_BYTES_MAX)
      queueMicrotask(() => done({ code: TOPIC_NAME_INVALID, reason: 'the topic is longer than MQTT allows' }));
    else if (retain && this.#client.serverProperties?.retainAvailable === false)
      queueMicrotask(() => done(denialOf(RETAIN_NOT_SUPPORTED)));
    else if (qos === 2) this.#publishByLibrary(publication, done);
    else {
      this.#unwrittenBytesMax += HEADER_BYTES + topicBytes + payload.length;
      const id = qos === 0 ? 0 : this.#awaitAnswer(done);
      if (this.#unwritten.push({ publication, id, done }) === 1) queueMicrotask(() => this.#write());
    }
  }

  #publishByLibrary({ topic, payload, qos, retain }: Publication, done: Done): void {
    this.#client.publish(topic, payload, { qos, retain }, (error) => {
      const code = codeOf(error);
      // An error with no reason code is the connection's.
      if (!error || typeof code === 'number')
        queueMicrotask(() => done(typeof code === 'number' ? denialOf(code) : undefined));
    });
  }

  #awaitAnswer(done: Done): number {
    do this.#lastId = (this.#lastId % ID_MAX) + 1;
    while (this.#unanswered.has(this.#lastId));
    this.#unanswered.set(this.#lastId, done);
    return this.#lastId;
  }

  #write(): void {
    const { stream, options, connected, disconnecting } = this.#client;
    const [written, bytes] = [this.#unwritten, Buffer.allocUnsafe(this.#unwrittenBytesMax)];
    [this.#unwritten, this.#unwrittenBytesMax] = [[], 0];
    if (!connected || disconnecting || !stream.writable) return;
    let at = 0;
    for (const { publication, id } of written) at = layOut(publication, id, options.protocolVersion === 5, bytes, at);
    const unanswerable = written.filter(({ id }) => id === 0);
    stream.write(bytes.subarray(0, at), (error) => {
      if (error || unanswerable.length === 0) return;
      // A socket that takes everything at once must not keep the inputs from being read.
      this.#clock.after(0, () => {
        for (const { done } of unanswerable) done();
      });
    });
  }
}

/** A PUBLISH packet, as in section 3.3 of both versions. Returns where it ends. */
function layOut(publication: Publication, id: number, hasProperties: boolean, bytes: Buffer, start: number): number {
  const { topic, payload, qos, retain } = publication;
  const topicBytes = Buffer.byteLength(topic);
  const bodyBytes = 2 + topicBytes + (qos > 0 ? 2 : 0) + Number(hasProperties) + payload.length;
  let at = start;
  bytes[at++] = PUBLISH | (qos << 1) | Number(retain);
  for (const byte of encodeLength(bodyBytes)) bytes[at++] = byte;
  at = bytes.writeUInt16BE(topicBytes, at);
  at += bytes.write(topic, at);
  if (qos > 0) at = bytes.writeUInt16BE(id, at);
  if (hasProperties) bytes[at++] = 0;
  bytes.set(payload, at);
  return at + payload.length;
}
