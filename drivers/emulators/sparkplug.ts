import { DATATYPE, METRIC, PAYLOAD, SEQ_COUNT, VALUE } from '../formats/sparkplug/payload.js';
import { WIRE } from '../formats/sparkplug/protobuf.js';

type Datatype = keyof typeof DATATYPE;
type MetricValue = number | bigint | boolean | string | null;
type Message = [topic: string, payload: Buffer];

/** Speaks as an edge node and its devices do: births with names and datatypes, and then data by alias alone. */
export class SparkplugEmulator {
  #seq = 0;
  #bdSeq = -1;
  /** By device and name. */
  readonly #metrics = new Map<string, { alias: number; datatype: Datatype }>();

  constructor(
    readonly group: string,
    readonly node: string,
  ) {}

  /** With no `device` this is the node's own, which starts a new connection. */
  birth(timeMs: number, metrics: Readonly<Record<string, readonly [Datatype, MetricValue]>>, device = ''): Message {
    const parts: Buffer[] = [];
    if (device === '') {
      this.#metrics.clear();
      this.#seq = 0;
      parts.push(declare('bdSeq', undefined, timeMs, 'Int64', ++this.#bdSeq));
      parts.push(declare('Node Control/Rebirth', undefined, timeMs, 'Boolean', false));
    }
    for (const [name, [datatype, value]] of Object.entries(metrics)) {
      const alias = this.#metrics.get(`${device}/${name}`)?.alias ?? this.#metrics.size + 1;
      this.#metrics.set(`${device}/${name}`, { alias, datatype });
      parts.push(declare(name, alias, timeMs, datatype, value));
    }
    return this.#message('BIRTH', device, timeMs, parts);
  }

  data(timeMs: number, values: Readonly<Record<string, MetricValue>>, device = ''): Message {
    const parts = Object.entries(values).map(([name, value]) => {
      const metric = this.#metrics.get(`${device}/${name}`);
      if (metric === undefined) throw new Error(`no birth has declared ${name}`);
      const fields = [integer(METRIC.alias, metric.alias), integer(METRIC.timestamp, timeMs)];
      return Buffer.concat([...fields, valueField(metric.datatype, value)]);
    });
    return this.#message('DATA', device, timeMs, parts);
  }

  deviceDeath(timeMs: number, device: string): Message {
    return this.#message('DEATH', device, timeMs, []);
  }

  /** The node's death, for the broker to publish when the connection of the latest birth is lost. */
  will(): Message {
    const bdSeq = declare('bdSeq', undefined, undefined, 'Int64', this.#bdSeq);
    return [this.#topic('DEATH', ''), delimited(PAYLOAD.metrics, bdSeq)];
  }

  #message(verb: string, device: string, timeMs: number, metrics: readonly Buffer[]): Message {
    const fields = [
      integer(PAYLOAD.timestamp, timeMs),
      ...metrics.map((metric) => delimited(PAYLOAD.metrics, metric)),
      integer(PAYLOAD.seq, this.#seq++ % SEQ_COUNT),
    ];
    return [this.#topic(verb, device), Buffer.concat(fields)];
  }

  #topic(verb: string, device: string): string {
    const start = `spBv1.0/${this.group}`;
    return device === '' ? `${start}/N${verb}/${this.node}` : `${start}/D${verb}/${this.node}/${device}`;
  }
}

function declare(
  name: string,
  alias: number | undefined,
  timeMs: number | undefined,
  datatype: Datatype,
  value: MetricValue,
): Buffer {
  return Buffer.concat([
    delimited(METRIC.name, Buffer.from(name)),
    integer(METRIC.alias, alias),
    integer(METRIC.timestamp, timeMs),
    integer(METRIC.datatype, DATATYPE[datatype]),
    valueField(datatype, value),
  ]);
}

function valueField(datatype: Datatype, value: MetricValue): Buffer {
  if (value === null) return integer(METRIC.isNull, 1);
  switch (datatype) {
    case 'Float':
    case 'Double': {
      const bytes = Buffer.alloc(datatype === 'Float' ? 4 : 8);
      if (datatype === 'Float') bytes.writeFloatLE(Number(value));
      else bytes.writeDoubleLE(Number(value));
      return Buffer.concat([
        datatype === 'Float' ? key(VALUE.float, WIRE.fixed32) : key(VALUE.double, WIRE.fixed64),
        bytes,
      ]);
    }
    case 'Boolean':
      return integer(VALUE.boolean, Number(value));
    case 'String':
      return delimited(VALUE.string, Buffer.from(String(value)));
    case 'Int64':
    case 'UInt64':
    case 'DateTime':
      return integer(VALUE.long, BigInt.asUintN(64, BigInt(value)));
    default:
      return integer(VALUE.int, BigInt.asUintN(32, BigInt(value)));
  }
}

function integer(field: number, value: number | bigint | undefined): Buffer {
  return value === undefined ? Buffer.alloc(0) : Buffer.concat([key(field, WIRE.varint), varint(value)]);
}

function delimited(field: number, bytes: Buffer): Buffer {
  return Buffer.concat([key(field, WIRE.delimited), varint(bytes.length), bytes]);
}

function key(field: number, wire: number): Buffer {
  return varint(field * 8 + wire);
}

function varint(value: number | bigint): Buffer {
  const bytes: number[] = [];
  let rest = BigInt(value);
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return Buffer.from([...bytes, Number(rest)]);
}
