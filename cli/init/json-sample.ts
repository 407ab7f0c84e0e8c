import { parseJson } from '../../drivers/formats/json.js';
import { type Fields, isRecord } from '../../drivers/formats/paths.js';
import type { Frame } from '../../drivers/text.js';
import { COLUMNS_MAX } from '../../runtime/values.js';
import { IGNORE_FAULTS, type Note, type Sample } from './sample.js';

const DEPTH_MAX = 4;

/** Nested fields are named by their paths. Frames that hold no JSON object are passed over. */
export function sampleOfJson(frames: readonly Frame[], note: Note): Sample {
  const documents = frames.flatMap((frame) => parseJson(frame, IGNORE_FAULTS)).filter(isRecord);
  const records = findList(documents);
  const fields = new Map<string, unknown[]>();
  const gather = (record: Fields, prefix: string, depth: number): void => {
    for (const [key, value] of Object.entries(record)) {
      const name = prefix + key.trim();
      if (isRecord(value) && depth < DEPTH_MAX) gather(value, `${name}.`, depth + 1);
      else if (typeof value === 'object' && value !== null) {
        if (name !== records && fields.size < COLUMNS_MAX)
          note(`${name} is left out, since it is a list or nested too deeply`);
      } else if (!fields.get(name)?.push(value) && fields.size <= COLUMNS_MAX) fields.set(name, [value]);
    }
  };
  for (const document of documents) {
    gather(document, '', 1);
    if (records !== undefined)
      for (const item of (document[records] as unknown[]).filter(isRecord)) gather(item, '', 1);
  }
  return { fields, decoding: records === undefined ? {} : { format: 'json', settings: { records } } };
}

/** The key under which every document has a list of readings. */
function findList(documents: readonly Fields[]): string | undefined {
  return Object.keys(documents[0] ?? {}).find((key) =>
    documents.every((document) => Array.isArray(document[key]) && document[key].some(isRecord)),
  );
}
