import { type FileFrame, openFile } from '../../drivers/files/file-frames.js';
import { bytesOfFile } from '../../drivers/files/text-file.js';
import { explain } from '../../drivers/system-errors.js';
import { refuse } from '../../runtime/errors.js';
import { sampleOfCsv } from './csv-sample.js';
import { sampleOfInflux } from './influx-sample.js';
import { sampleOfJson } from './json-sample.js';
import { sampleOfKeyValues } from './key-value-sample.js';
import type { Note, Sample } from './sample.js';

const RECORDS_MAX = 20_000;
const TEXT_LENGTH_MAX = 4 * 1024 * 1024;

/** From the start of a file, which is read as a replay would read it. `-` is standard input. */
export async function sampleOfFile(path: string, note: Note): Promise<Sample> {
  const { formatName, records } = await readStart(path, note).catch((error) =>
    refuse('unreadable', undefined, `cannot read ${path}: ${explain(error)}`, 'for a topic, add --url mqtt://HOST'),
  );
  const lines = records.flatMap(({ frame, rejection }) => (rejection ? [] : String(frame)));
  if (formatName === 'json') return sampleOfJson(lines, note);
  return sampleOfInflux(lines) ?? sampleOfKeyValues(lines) ?? sampleOfCsv(lines, note);
}

async function readStart(name: string, note: Note): Promise<{ formatName: string; records: FileFrame[] }> {
  const { formatName, frames } = await openFile(
    { name, bytes: name === '-' ? process.stdin : bytesOfFile(name) },
    {},
    note,
  );
  const records: FileFrame[] = [];
  let length = 0;
  for await (const some of frames) {
    for (const record of some) {
      // A last line that was cut off must not decide a column's type.
      if (!record.isUnended || records.length < 3) records.push(record);
      length += record.frame.length;
    }
    if (records.length >= RECORDS_MAX || length >= TEXT_LENGTH_MAX) break;
  }
  return { formatName, records };
}
