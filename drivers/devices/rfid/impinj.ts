/**
 * Impinj's IoT device interface, on the R700. The installer chooses the fields, so the EPC may come in hex, in base64, or both:
 *
 *     {"timestamp":"…","eventType":"tagInventory","tagInventoryEvent":{"epc":"ikUCJA==","antennaPort":3,"peakRssiCdbm":-7400}}
 */
import { fixedReader, membersOf } from './fixed-reader.js';

/** The reader uses the alphabet for URLs, and a relay may use the other. Node would skip any stray character unasked. */
const BASE64 = /^(?:[\w+/-]{4}){0,20}(?:[\w+/-]{2}(?:==)?|[\w+/-]{3}=?)?$/;

function hexOfBase64(epc: unknown): string | undefined {
  return typeof epc === 'string' && BASE64.test(epc) ? Buffer.from(epc, 'base64').toString('hex') : undefined;
}

export const impinj = fixedReader('an Impinj event, with an eventType', (event) => {
  const { hostname: reader, tagInventoryEvent, inventoryStatusEvent } = event;
  // Some firmware names the kind of event only by the member that holds it.
  const { eventType = tagInventoryEvent ? 'tagInventory' : Object.keys(event).find((key) => key.endsWith('Event')) } =
    event;
  if (eventType === undefined) return undefined;
  if (eventType === 'tagInventory') {
    const { epc, epcHex, peakRssiCdbm, antennaPort } = membersOf(tagInventoryEvent);
    const rssi = typeof peakRssiCdbm === 'number' ? peakRssiCdbm / 100 : null;
    return { kind: 'read', reader, tag: epcHex || hexOfBase64(epc), rssi, antenna: antennaPort };
  }
  // An `armed` reader waits for its trigger, which is how it is meant to work. An `idle` one has been stopped.
  const { inventoryStatus } = membersOf(inventoryStatusEvent);
  if (inventoryStatus === undefined) return { kind: 'other', reader };
  return { kind: inventoryStatus === 'idle' ? 'stopped' : 'reading', reader };
});
