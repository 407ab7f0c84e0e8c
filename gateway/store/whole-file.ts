import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';

/** A power cut leaves the file as it was, or as it is to be. */
export async function writeWhole(path: string, bytes: Uint8Array, draft = `${path}.draft`): Promise<void> {
  try {
    await writeThrough(draft, bytes);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
  // Windows cannot open a folder, and does not need to.
  if (process.platform !== 'win32') await writeThrough(dirname(path));
}

async function writeThrough(path: string, bytes?: Uint8Array): Promise<void> {
  const file = await open(path, bytes === undefined ? 'r' : 'w');
  try {
    if (bytes !== undefined) await file.writeFile(bytes);
    await file.sync();
  } finally {
    await file.close();
  }
}
