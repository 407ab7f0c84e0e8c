/** An alert operator emits the key's row with these columns after it. */
export const NOTICE_OP = 0;
/** When the key was raised. With NOTICE_ORDINAL, which separates raisings in one instant, it makes the alert's id. */
export const NOTICE_ONSET = 1;
export const NOTICE_ORDINAL = 2;
export const NOTICE_WIDTH = 3;

export const ALERT_OPS = ['fire', 'clear', 'stale'] as const;
export type AlertOp = (typeof ALERT_OPS)[number];

const FNV_OFFSET = 0xcbf29ce484222325n;
const FNV_PRIME = 0x100000001b3n;

/** An id that depends on nothing but `parts`, so that running the same readings again gives the same one. FNV-1a. */
export function alertId(parts: readonly unknown[]): string {
  let hash = FNV_OFFSET;
  for (const character of JSON.stringify(parts)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(character.codePointAt(0) ?? 0)) * FNV_PRIME);
  }
  return hash.toString(16).padStart(16, '0');
}
