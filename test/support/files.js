/** Reads a file's content as a replay does, with no process and no engine. */
import { decodingFromOptions } from '../../cli/replay/decodings.ts';
import { openFile } from '../../drivers/files/file-frames.ts';
import { Intake } from '../../drivers/intake.ts';
import { HEADER_WIDTH } from '../../runtime/rows.ts';

function rowsOf({ stream, rows, stride, texts, length }) {
  return Array.from({ length }, (_, row) =>
    stream.columns.map(({ type }, column) => {
      const value = rows[row * stride + HEADER_WIDTH + column];
      if (Number.isNaN(value)) return null;
      return type === 'TEXT' ? texts[value] : value;
    }),
  );
}

/** `content` may be a list of chunks. `pairs` are as after `--with`. Each rejection is `line reason`. */
export async function readContent(stream, content, pairs = []) {
  const found = { rows: [], rejected: [], warnings: [] };
  const onWarning = (message) => found.warnings.push(message);
  const onRejected = ({ reason }, { number }) => found.rejected.push(`${number} ${reason}`);
  const decoding = decodingFromOptions(stream, 'data', { decode: undefined, pairs }, []);
  async function* bytes() {
    for (const chunk of Array.isArray(content) ? content : [content]) yield Buffer.from(chunk);
  }
  const { format, frames } = await openFile({ name: 'data', bytes: bytes() }, decoding, onWarning);
  const onBatch = (batch) => found.rows.push(...rowsOf(batch));
  const intake = new Intake({ decoding, format, arrivalMs: () => 0, onBatch, onRejected, onWarning });
  for await (const some of frames) {
    for (const frame of some) {
      if (frame.rejection === undefined) intake.take(frame);
      else onRejected(frame.rejection, frame);
    }
  }
  intake.flush();
  return found;
}
