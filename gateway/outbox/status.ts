import { plural } from '../../drivers/text.js';
import { formatBytes } from '../../runtime/bytes.js';

/** The counts are of results, and but for `waiting` they run from the start of the process. */
export interface OutboxStatus {
  readonly waiting: number;
  readonly bytes: number;
  readonly bytesMax: number;
  readonly delivered: number;
  /** How many went into wider ones, less the wider ones made. */
  readonly merged: number;
  readonly sentBytes: number;
  /** Why the link is down, if it is. */
  readonly fault: string | undefined;
}

export interface OutputStatus {
  readonly to: string;
  readonly lost: number;
  readonly outbox?: OutboxStatus;
}

export function describeOutput({ to, lost, outbox }: OutputStatus): string {
  if (outbox === undefined) return `${to}: ${plural(lost, 'result')} lost`;
  const { waiting, bytes, bytesMax, delivered, merged, sentBytes, fault } = outbox;
  const sent = `${plural(delivered, 'result')} delivered in ${formatBytes(sentBytes)}`;
  const held = `${waiting} waiting in ${formatBytes(bytes)} of ${formatBytes(bytesMax)}`;
  return `${to}: ${sent}, ${held}, ${merged} merged, ${lost} lost${fault === undefined ? '' : `; down: ${fault}`}`;
}
