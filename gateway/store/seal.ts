/** SQLite notices damage to its own structure, but not to the bytes that it is given. */
import { crc32 } from 'node:zlib';

const CHECK_BYTES = 4;

export function seal(bytes: Uint8Array): Buffer {
  const sealed = Buffer.allocUnsafe(CHECK_BYTES + bytes.length);
  sealed.writeUInt32LE(crc32(bytes));
  sealed.set(bytes, CHECK_BYTES);
  return sealed;
}

/** Undefined if the bytes are not as they were sealed. */
export function unseal(sealed: unknown): Buffer | undefined {
  if (!Buffer.isBuffer(sealed) || sealed.length < CHECK_BYTES) return undefined;
  const bytes = sealed.subarray(CHECK_BYTES);
  return crc32(bytes) === sealed.readUInt32LE() ? bytes : undefined;
}
