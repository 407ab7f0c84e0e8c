import type { Clock } from '../drivers/clock.js';
import { FileOutput } from '../drivers/files/file-output.js';
import type { Address, Broker } from '../drivers/mqtt/broker.js';
import type { MqttEndpoint } from '../drivers/mqtt/endpoint.js';
import { encodeJson } from '../drivers/results/json.js';
import { openTerminalOutput } from '../drivers/results/terminal-output.js';
import type { Closable, InputEvents, Output, OutputEvents } from '../drivers/transport.js';
import { assert } from '../runtime/errors.js';
import type { InputTransport, MqttSetup, OutputSetup } from './config/setup.js';

/** The outside world, as a gateway sees it. A simulator hands it another. */
export interface Transports {
  startBroker(address: Address, onStalled: (client: string) => void): Promise<Broker>;
  openInput(transport: InputTransport, events: InputEvents): Promise<Closable>;
  openOutput(output: OutputSetup, events: OutputEvents): Promise<Output>;
}

/** Real sockets, ports and files. Libraries are loaded only when a config uses them, since each costs megabytes. */
export function systemTransports(clock: Clock): Transports {
  let embedded: Broker | undefined;
  const endpointOf = ({ url, username, password }: MqttSetup): MqttEndpoint => {
    if (url !== undefined) return { url, username, password };
    assert(embedded !== undefined, 'the embedded broker starts before its clients');
    return { url: embedded.url, isVersion3: true };
  };
  return {
    async startBroker(address, onStalled) {
      const { startBroker } = await import('../drivers/mqtt/broker.js');
      embedded = await startBroker(address, onStalled);
      return embedded;
    },

    async openInput(transport, events) {
      if (transport.kind === 'serial') {
        const { openSerialInput } = await import('../drivers/serial/input.js');
        return openSerialInput(transport, clock, events);
      }
      const { openMqttInput } = await import('../drivers/mqtt/input.js');
      return openMqttInput(
        { endpoint: endpointOf(transport), filter: transport.topic.filter, qos: transport.qos },
        clock,
        events,
      );
    },

    async openOutput({ transport, queries }, events) {
      if (transport.kind === 'file') return new FileOutput(transport, events);
      if (transport.kind === 'terminal') return openTerminalOutput(transport.format, queries, clock, events);
      const encode = transport.format === 'cbor' ? (await import('../drivers/formats/cbor.js')).encodeCbor : encodeJson;
      const { MqttOutput } = await import('../drivers/mqtt/output.js');
      const isView = (query: string): boolean => queries.some(({ name, kind }) => name === query && kind === 'view');
      return new MqttOutput({ ...transport, endpoint: endpointOf(transport), encode, isView }, clock, events);
    },
  };
}
