/** What the births of Sparkplug nodes and devices have declared, without which their data cannot be read. */
import type { Metric } from './payload.js';

const BYTES_MAX = 8 * 1024 * 1024;
/** What a metric and a birth take besides their names, as measured on Node 20 and rounded up. */
const METRIC_BYTES = 200;
const BIRTH_BYTES = 1000;

export interface Declared {
  readonly name: string;
  readonly datatype: number | undefined;
}

interface Birth {
  /** By alias, and by name. */
  readonly metrics: ReadonlyMap<bigint | string, Declared>;
  readonly bytes: number;
}

export interface EdgeNode {
  /** Tells the node's connections apart. */
  bdSeq?: bigint | undefined;
  /** That of its latest message. */
  seq?: number | undefined;
  /** By device, where the empty name is the node itself. */
  readonly births: Map<string, Birth>;
}

/** Memory: `BYTES_MAX`. Past that, the nodes that have been quiet for longest are forgotten. */
export class Births {
  #bytes = 0;
  /** The latest heard comes last. */
  readonly #nodes = new Map<string, EdgeNode>();
  readonly #onForgotten: (key: string) => void;

  constructor(onForgotten: (key: string) => void) {
    this.#onForgotten = onForgotten;
  }

  /** Finds a node, and notes that it is still at work. */
  hear(key: string): EdgeNode | undefined {
    const node = this.#nodes.get(key);
    if (node !== undefined && this.#nodes.delete(key)) this.#nodes.set(key, node);
    return node;
  }

  /** Replaces what a device has declared. Undefined, with nothing kept, if its node alone would pass the limit. */
  add(key: string, device: string, declared: readonly Metric[]): EdgeNode | undefined {
    this.removeDevice(key, device);
    const node: EdgeNode = this.hear(key) ?? { births: new Map<string, Birth>() };
    const birth = birthOf(key + device, declared);
    if (this.#bytes + birth.bytes > BYTES_MAX && bytesOf(node) + birth.bytes > BYTES_MAX) return undefined;
    this.#nodes.set(key, node);
    node.births.set(device, birth);
    this.#bytes += birth.bytes;
    for (const oldest of this.#nodes.keys()) {
      if (this.#bytes <= BYTES_MAX) break;
      this.removeNode(oldest);
      this.#onForgotten(oldest);
    }
    return node;
  }

  removeDevice(key: string, device: string): void {
    const births = this.#nodes.get(key)?.births;
    this.#bytes -= births?.get(device)?.bytes ?? 0;
    births?.delete(device);
    if (births?.size === 0) this.#nodes.delete(key);
  }

  removeNode(key: string): void {
    for (const device of this.#nodes.get(key)?.births.keys() ?? []) this.removeDevice(key, device);
  }
}

function birthOf(owner: string, declared: readonly Metric[]): Birth {
  const metrics = new Map<bigint | string, Declared>();
  let bytes = BIRTH_BYTES + 4 * owner.length;
  for (const { name, alias, datatype } of declared) {
    if (name === undefined) continue;
    const metric = { name, datatype };
    metrics.set(name, metric);
    if (alias !== undefined) metrics.set(alias, metric);
    bytes += METRIC_BYTES + 2 * name.length;
  }
  return { metrics, bytes };
}

function bytesOf({ births }: EdgeNode): number {
  return [...births.values()].reduce((sum, { bytes }) => sum + bytes, 0);
}
