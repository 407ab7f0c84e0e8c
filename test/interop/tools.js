import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { folderWith, launch, ROOT } from '../support/process.js';

/** Something that these tests need from outside. Its absence skips a test on a laptop, and fails it in CI. */
function need(context, what, candidates) {
  const found = candidates.find((path) => existsSync(path));
  if (found !== undefined) return found;
  if (process.env.CI) throw new Error(`${what} is missing`);
  return context.skip(`${what} is missing`);
}

export function program(context, name) {
  const folders = [...process.env.PATH.split(delimiter), '/usr/sbin'];
  return need(
    context,
    name,
    folders.map((folder) => join(folder, name)),
  );
}

export function recording(context, name) {
  return need(context, name, [join(process.env.WEIR_DATA ?? join(ROOT, '../shared/data'), name)]);
}

export async function startMosquitto(context, port, settings = 'allow_anonymous true') {
  const folder = folderWith({ 'mosquitto.conf': `listener ${port} 127.0.0.1\n${settings}\n` });
  const broker = launch(program(context, 'mosquitto'), ['-c', 'mosquitto.conf'], { cwd: folder });
  await broker.logged(/running/);
  return broker;
}

/** A pseudo-terminal at `path`, into which the test writes as a device would. */
export async function plugIn(context, path) {
  const socat = launch(program(context, 'socat'), ['-d', '-d', '-u', 'STDIN', `PTY,link=${path},raw,echo=0`]);
  await socat.logged(/starting data transfer/);
  socat.child.stdin.on('error', () => {});
  return { write: (bytes) => socat.child.stdin.write(bytes), unplug: () => socat.stop() };
}
