import type { Result } from '../../runtime/results.js';

export function jsonLine(result: Result): string {
  return `${JSON.stringify(result)}\n`;
}

export function encodeJson(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}
