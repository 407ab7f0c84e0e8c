/** Brings blocks of history to a question's thread, a few at a time as it asks. Only the gateway's own can read the store. */
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { BlockPlace, FetchBlocks } from '../../runtime/history/keeper.js';
import { openBlock } from '../history/blocks.js';

const BLOCKS_A_TRIP = 8;

/** The far end, which is handed to the thread. */
export interface Landing {
  readonly port: MessagePort;
  /** Counts the deliveries, so that the thread can sleep until the next. */
  readonly deliveries: Int32Array;
}

/** It runs until the thread ends. */
export function startFerry(sealed: (place: BlockPlace) => Uint8Array | undefined): Landing {
  const { port1: near, port2: port } = new MessageChannel();
  const deliveries = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  near.on('message', (places: readonly BlockPlace[]) => {
    near.postMessage(places.map(sealed));
    Atomics.add(deliveries, 0, 1);
    Atomics.notify(deliveries, 0);
  });
  near.unref();
  return { port, deliveries };
}

export function fetchAt({ port, deliveries }: Landing): FetchBlocks {
  return function* (places) {
    for (let first = 0; first < places.length; first += BLOCKS_A_TRIP) {
      const before = Atomics.load(deliveries, 0);
      port.postMessage(places.slice(first, first + BLOCKS_A_TRIP));
      while (Atomics.load(deliveries, 0) === before) Atomics.wait(deliveries, 0, before);
      for (const sealed of receiveMessageOnPort(port)?.message ?? []) yield openBlock(sealed);
    }
  };
}
