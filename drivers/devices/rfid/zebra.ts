/**
 * Zebra's IoT Connector, on the FX7500, FX9600 and ATR7000. A read is any event with an `idHex`, since its `type` is only
 * the reader's mode:
 *
 *     {"data":{"antenna":1,"idHex":"e280…","peakRssi":-71},"timestamp":"2025-09-12T01:46:31.120+0000","type":"SIMPLE"}
 */
import { fixedReader, membersOf } from './fixed-reader.js';

export const zebra = fixedReader('a Zebra IoT Connector event, with data.idHex or a type', (event) => {
  const data = membersOf(event.data);
  const reader = data.hostName ?? data.MAC;
  if (data.idHex !== undefined || data.peakRssi !== undefined)
    return { kind: 'read', reader, tag: data.idHex, rssi: data.peakRssi, antenna: data.antenna };

  // Heartbeats go on while the radio is off, and say so.
  const { radioActivity, radioConnection } = membersOf(data.radio_control);
  if (radioActivity === 'inactive' || radioConnection === 'disconnected') return { kind: 'stopped', reader };
  if (radioActivity === 'active') return { kind: 'reading', reader };
  return (event.type ?? event.component ?? event.command) === undefined ? undefined : { kind: 'other', reader };
});
