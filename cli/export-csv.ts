import { pipeline } from 'node:stream/promises';
import { codeOf } from '../drivers/system-errors.js';
import { plural } from '../drivers/text.js';
import { LOST_BLOCKS_TRAILER } from '../gateway/api/protocol.js';
import { EXIT_OK } from './exit.js';
import { ApiClient } from './query/client.js';

export interface ExportOptions {
  readonly url?: string;
  readonly from?: string;
  readonly to?: string;
}

/** Writes a stream's history from a running gateway to standard output. */
export async function exportCsv(stream: string, { url, ...period }: ExportOptions): Promise<number> {
  const response = await new ApiClient(url).history({ stream, ...period });
  try {
    await pipeline(response, process.stdout, { end: false });
  } catch (error) {
    // Whoever reads has seen enough, as `head` has.
    if (codeOf(error) === 'EPIPE') return EXIT_OK;
    throw codeOf(error) === 'ECONNRESET' ? new Error('the gateway went away before the export was complete') : error;
  }
  const lostCount = Number(response.trailers[LOST_BLOCKS_TRAILER]);
  if (lostCount > 0) throw new Error(`the export lacks ${plural(lostCount, 'block')}, damaged or expired while it ran`);
  return EXIT_OK;
}
