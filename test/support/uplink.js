import { onTestFinished } from 'vitest';
import { MessagePacker } from '../../drivers/mqtt/messages.ts';
import { encodeJson } from '../../drivers/results/json.ts';
import { VirtualClock } from './virtual-clock.js';
import { startVirtualGateway } from './virtual-gateway.js';

/** The far end of a gateway's MQTT outputs, in virtual time. It outlives the gateway. */
export class Uplink {
  isUp = false;
  delayMs = 1;
  /** Each with its `topic`, its `bytes` on the wire, `atMs` and `results`. */
  messages = [];
  /** May return an outcome for a message, in place of taking it. */
  judge = () => undefined;
  #senders = new Set();

  constructor(clock = new VirtualClock()) {
    this.clock = clock;
  }

  get results() {
    return this.messages.flatMap(({ results }) => results);
  }

  set(isUp) {
    this.isUp = isUp;
    for (const { report } of this.#senders) report();
  }

  open({ transport }, events) {
    const link = this;
    const packer = new MessagePacker({ ...transport, encode: encodeJson, isView: () => true });
    let inFlight = 0;
    const sender = {
      overheadBytes: 0,
      latest: transport.packing === 'latest' ? packer : undefined,
      get room() {
        return link.isUp ? 20 - inFlight : 0;
      },
      pack: (results) => packer.pack(results),
      send({ topic, payload }, done) {
        const message = { topic, bytes: topic.length + payload.length, atMs: link.clock.monotonicMs };
        message.results = payload.length === 0 ? [] : [JSON.parse(payload)].flat();
        inFlight++;
        link.clock.after(link.delayMs, () => {
          const outcome = link.isUp ? link.judge(message) : { kind: 'retry', afterMs: 0 };
          if (outcome === undefined) link.messages.push(message);
          inFlight--;
          done(outcome ?? { kind: 'delivered' });
        });
      },
      report: () => events.onStatus(link.isUp ? { isUp: true } : { isUp: false, reason: 'unplugged' }),
      close: async () => void link.#senders.delete(sender),
    };
    this.#senders.add(sender);
    this.clock.after(0, sender.report);
    return sender;
  }
}

const STREAM = 'CREATE STREAM R (sensor INT, temp REAL, note TEXT);';

/** A gateway with the stream R, whose `outputs` are MQTT ones that lead to the uplink. `topic` and `url` go under `mqtt`. */
export async function startWithUplink(uplink, sql, outputs = [{}], folder = undefined) {
  const { clock } = uplink;
  const config = {
    queries: 'q.sql',
    inputs: [{ stream: 'R', mqtt: { url: 'mqtt://in', topic: 'in' } }],
    outputs: outputs.map(({ topic = '{query}', url = 'mqtt://up', ...rest }) => ({ mqtt: { url, topic }, ...rest })),
  };
  let [desk, isStopped] = [undefined, false];
  const transports = {
    openOutput: async (setup, events) => uplink.open(setup, events),
    startApi: async (_, given) => {
      desk = given;
      return { url: 'here', close: async () => {} };
    },
  };
  const files = { 'weir.yaml': JSON.stringify(config), 'q.sql': `${STREAM}\n${sql}` };
  const rig = await startVirtualGateway(files, transports, { folder, clock });
  const stop = async () => {
    if (isStopped) return;
    isStopped = true;
    await Promise.all([rig.gateway.stop(), clock.pass(3000)]);
  };
  onTestFinished(stop);
  await clock.pass(0);
  return Object.assign(rig, {
    stop,
    execute: (statement) => desk.execute(statement),
    send: (fields) => rig.events.onFrame(JSON.stringify({ sensor: 1, temp: 1, ...fields }), 'in'),
    status: (index = 0) => {
      const { lost, outbox } = desk.status().outputs[index];
      return { lost, ...outbox };
    },
  });
}
