/** Sparkplug B 3.0, as a listener. A host may ask a node to repeat its birth, but that is a command, and Weir sends none. */
import type { Rejection } from '../../../runtime/input/batch.js';
import { TEXT_LENGTH_MAX } from '../../../runtime/input/coerce.js';
import type { Logbook } from '../../logbook.js';
import { bytesOfFrame, type Frame, plural, sampleOf } from '../../text.js';
import type { Decoder, Field, Readings } from '../decoder.js';
import { admit } from '../limits.js';
import { Malformed, orReject } from '../malformed.js';
import { AT_ARRIVAL, asksFor, type Layout, type Measurement, MeasurementRows } from '../measurements.js';
import type { Fields } from '../paths.js';
import { Births, type EdgeNode } from './births.js';
import { integerOf, type Metric, type Payload, parsePayload, SEQ_COUNT } from './payload.js';

const TOPIC = /(?:^|\/)spBv1\.0\/([^/]+)\/([ND])(BIRTH|DATA|DEATH|CMD)\/([^/]+)(?:\/([^/]+))?$/;
const HOST_STATE = /(?:^|\/)spBv1\.0\/STATE\/[^/]+$/;
/** These run the protocol, and measure nothing. */
const MACHINERY = /^(?:bdSeq$|(?:Node|Device) Control\/)/;

const BAD_TOPIC: Rejection = {
  reason: 'bad-topic',
  detail: 'a Sparkplug message needs a topic of the form spBv1.0/GROUP/TYPE/NODE[/DEVICE]',
};
const NO_BIRTH: Rejection = {
  reason: 'no-birth',
  detail: "only the sender's birth says what its metrics are; restart the node, or have its host ask for a rebirth",
};
const HISTORICAL: Rejection = {
  reason: 'historical',
  detail: 'it is old, stored data, and the stream has no TIMESTAMP column to tell it from new',
};
const TOO_MANY: Rejection = { reason: 'too-many-metrics', detail: 'its node declares more than can be remembered' };

interface Sender {
  readonly group: string;
  readonly node: string;
  /** Empty for the node itself. */
  readonly device: string;
  /** Of the node. */
  readonly key: string;
}

export class SparkplugDecoder implements Decoder {
  readonly #births = new Births((key) => {
    this.#readings.warn(`too many Sparkplug metrics to remember, so those of ${sampleOf(key)} are forgotten`);
  });
  readonly #rows: MeasurementRows;
  readonly #readings: Readings;
  readonly #takesHistory: boolean;
  readonly #tellsOnline: boolean;

  constructor(fields: readonly Field[], readings: Readings, layout?: Layout) {
    this.#rows = new MeasurementRows(fields, readings, layout ?? (asksFor(fields, ['value']) ? 'long' : 'wide'));
    this.#readings = readings;
    this.#takesHistory = fields.some(({ type, isOptional }) => type === 'TIMESTAMP' && !isOptional);
    this.#tellsOnline = this.#rows.layout === 'wide' && asksFor(fields, ['online']);
  }

  remember(logbook: Logbook): void {
    this.#births.remember(logbook);
  }

  decode(frame: Frame, topic = ''): void {
    const [, group, level, verb, node, device = ''] = (topic.length <= TEXT_LENGTH_MAX && TOPIC.exec(topic)) || [];
    // What hosts say, to nodes or to each other, is neither a reading nor a sign of life.
    if (verb === 'CMD' || HOST_STATE.test(topic)) return;
    if (verb === undefined || (level === 'N') !== (device === '')) {
      this.#readings.reject(BAD_TOPIC);
      return;
    }
    const payload = admit(frame, this.#readings) && orReject('bad-sparkplug', this.#readings, () => payloadOf(frame));
    const sender = { group, node, device, key: `${group}/${node}` };
    if (!payload) {
      // The birth that this one replaces would give its aliases the wrong names.
      if (verb === 'BIRTH') this.#forget(sender);
    } else if (verb === 'BIRTH') this.#takeBirth(sender, payload);
    else if (verb === 'DATA') this.#takeMetrics(sender, payload, this.#follow(sender, payload), false);
    else this.#takeDeath(sender, payload);
  }

  #takeBirth(sender: Sender, payload: Payload): void {
    const isNode = sender.device === '';
    if (isNode) this.#forget(sender);
    else this.#follow(sender, payload);
    const node = this.#births.add(sender.key, sender.device, payload.metrics);
    if (node === undefined) {
      this.#readings.reject(TOO_MANY);
      return;
    }
    node.seq = payload.seq;
    if (isNode) node.bdSeq = bdSeqOf(payload);
    this.#takeMetrics(sender, payload, node, true);
  }

  #takeDeath(sender: Sender, payload: Payload): void {
    const isNode = sender.device === '';
    const node = isNode ? this.#births.hear(sender.key) : this.#follow(sender, payload);
    const bdSeq = bdSeqOf(payload);
    // A broker may publish the will of an old connection after the birth on a new one.
    if (isNode && bdSeq !== undefined && bdSeq !== (node?.bdSeq ?? bdSeq)) return;
    const devices = new Set([sender.device, ...((isNode && node?.births.keys()) || [])]);
    this.#forget(sender);
    this.#readings.warn(`a Sparkplug sender has gone offline: ${labelOf(sender)}`);
    // A will was written when its connection began, so its own time says nothing.
    const time = (isNode ? undefined : payload.time) ?? AT_ARRIVAL;
    for (const device of devices) {
      if (this.#tellsOnline)
        this.#rows.add([{ names: ['online'], value: false, time, source: sourceOf({ ...sender, device }) }]);
      this.#readings.offline(device || sender.node);
    }
  }

  #takeMetrics(sender: Sender, payload: Payload, node: EdgeNode | undefined, isBirth: boolean): void {
    const declared = node?.births.get(sender.device)?.metrics;
    const source = sourceOf(sender);
    const sentAt = payload.time ?? AT_ARRIVAL;
    const measurements: Measurement[] = [];
    const rejections = new Set<Rejection>();
    for (const metric of payload.metrics) {
      const known = declared?.get(metric.name ?? metric.alias ?? '');
      const name = metric.name ?? known?.name;
      if (name !== undefined && MACHINERY.test(name)) continue;
      const value = metricValueOf(metric, metric.datatype ?? known?.datatype);
      if (name === undefined || value === undefined) rejections.add(NO_BIRTH);
      else if (metric.isHistorical && !this.#takesHistory) rejections.add(HISTORICAL);
      else measurements.push({ names: [name], value, time: metric.time ?? sentAt, source });
    }
    if (isBirth && this.#tellsOnline) measurements.push({ names: ['online'], value: true, time: sentAt, source });
    for (const rejection of rejections) this.#readings.reject(rejection);
    // Only what has changed is sent, so a message with none of the stream's metrics is normal.
    if (!this.#rows.add(measurements) && rejections.size === 0) this.#readings.idle(sender.device || sender.node);
  }

  /** The sender's node, if it is known, after checking that none of its messages is missing. */
  #follow({ key }: Sender, { seq }: Payload): EdgeNode | undefined {
    const node = this.#births.hear(key);
    if (node === undefined || seq === undefined) return node;
    const missedCount = (seq - (node.seq ?? seq - 1) - 1 + SEQ_COUNT) % SEQ_COUNT;
    if (missedCount > 0) {
      const what = missedCount < SEQ_COUNT / 2 ? `${plural(missedCount, 'message')} missed` : 'one is out of order';
      this.#readings.warn(`a Sparkplug sequence has a gap: ${sampleOf(key)} sent ${seq} after ${node.seq} (${what})`);
    }
    node.seq = seq;
    return node;
  }

  #forget({ key, device }: Sender): void {
    if (device === '') this.#births.removeNode(key);
    else this.#births.removeDevice(key, device);
  }
}

function payloadOf(frame: Frame): Payload {
  const payload = parsePayload(bytesOfFrame(frame));
  if (payload.metrics.some(({ name = '' }) => name.length > TEXT_LENGTH_MAX))
    throw new Malformed(`a metric's name is longer than ${TEXT_LENGTH_MAX} characters`);
  return payload;
}

/** Undefined for an integer of no known datatype, whose sign would be a guess. */
function metricValueOf({ raw }: Metric, datatype: number | undefined): unknown {
  if (typeof raw !== 'bigint') return raw;
  return datatype === undefined ? undefined : integerOf(raw, datatype);
}

function bdSeqOf({ metrics }: Payload): bigint | undefined {
  const raw = metrics.find(({ name }) => name === 'bdSeq')?.raw;
  return typeof raw === 'bigint' ? raw : undefined;
}

function sourceOf({ group, node, device }: Sender): Fields {
  return { group, node, device: device || null };
}

function labelOf({ key, device }: Sender): string {
  return sampleOf(device === '' ? key : `${key}/${device}`);
}
