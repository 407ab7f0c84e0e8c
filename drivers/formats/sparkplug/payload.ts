/** The layout of a Sparkplug B payload, as `sparkplug_b.proto` gives it. */
import { shortestSingle } from '../../floats.js';
import { narrow } from '../byte-reader.js';
import { ProtobufMessage } from './protobuf.js';

export const PAYLOAD = { timestamp: 1, metrics: 2, seq: 3 };
export const METRIC = { name: 1, alias: 2, timestamp: 3, datatype: 4, isHistorical: 5, isNull: 7 };
export const VALUE = {
  int: 10,
  long: 11,
  float: 12,
  double: 13,
  boolean: 14,
  string: 15,
  bytes: 16,
  dataSet: 17,
  template: 18,
};
export const DATATYPE = {
  Int8: 1,
  Int16: 2,
  Int32: 3,
  Int64: 4,
  UInt8: 5,
  UInt16: 6,
  UInt32: 7,
  UInt64: 8,
  Float: 9,
  Double: 10,
  Boolean: 11,
  String: 12,
  DateTime: 13,
};
export const SEQ_COUNT = 256;

const SIGNED_BITS = new Map([
  [DATATYPE.Int8, 8],
  [DATATYPE.Int16, 16],
  [DATATYPE.Int32, 32],
  [DATATYPE.Int64, 64],
]);

export interface Metric {
  readonly name: string | undefined;
  readonly alias: bigint | undefined;
  readonly time: Date | undefined;
  readonly datatype: number | undefined;
  readonly isHistorical: boolean;
  /** A bigint is an integer whose meaning waits on its datatype. A Buffer is a structure, which no column takes. */
  readonly raw: bigint | number | boolean | string | Buffer | null;
}

export interface Payload {
  readonly time: Date | undefined;
  readonly seq: number | undefined;
  readonly metrics: readonly Metric[];
}

/** Throws `Malformed`. */
export function parsePayload(bytes: Uint8Array): Payload {
  const message = new ProtobufMessage(bytes);
  const seq = message.integer(PAYLOAD.seq);
  return {
    time: dateOf(message.integer(PAYLOAD.timestamp)),
    seq: seq === undefined ? undefined : Number(seq % BigInt(SEQ_COUNT)),
    metrics: message.parts(PAYLOAD.metrics).map((part) => metricOf(new ProtobufMessage(part))),
  };
}

/** Encoders disagree on how wide a negative number is, so only its datatype's own bits count. */
export function integerOf(raw: bigint, datatype: number): number | bigint | Date {
  if (datatype === DATATYPE.DateTime) return new Date(Number(raw));
  // Some encoders widen the top half of this type as if it were negative.
  if (datatype === DATATYPE.UInt32) return Number(BigInt.asUintN(32, raw));
  const bits = SIGNED_BITS.get(datatype);
  return narrow(bits === undefined ? raw : BigInt.asIntN(bits, raw));
}

/** Encoders that write every field give zero or nothing for what they do not know. */
function metricOf(message: ProtobufMessage): Metric {
  return {
    name: message.text(METRIC.name) || undefined,
    alias: message.integer(METRIC.alias),
    time: dateOf(message.integer(METRIC.timestamp)),
    datatype: Number(message.integer(METRIC.datatype)) || undefined,
    isHistorical: Boolean(message.integer(METRIC.isHistorical)),
    raw: message.integer(METRIC.isNull) ? null : rawValueOf(message),
  };
}

function rawValueOf(message: ProtobufMessage): Metric['raw'] {
  const [float, boolean] = [message.float(VALUE.float), message.integer(VALUE.boolean)];
  if (float !== undefined) return shortestSingle(float);
  if (boolean !== undefined) return boolean !== 0n;
  return (
    message.integer(VALUE.int) ??
    message.integer(VALUE.long) ??
    message.double(VALUE.double) ??
    message.text(VALUE.string) ??
    [VALUE.bytes, VALUE.dataSet, VALUE.template].flatMap((field) => message.parts(field)).at(0) ??
    null
  );
}

function dateOf(timeMs: bigint | undefined): Date | undefined {
  return timeMs ? new Date(Number(timeMs)) : undefined;
}
