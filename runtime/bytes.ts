/** Sizes as people write them. They count in powers of 1,024. */
const UNITS = ['B', 'KB', 'MB', 'GB', 'TB'];

const SIZE = /^(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b$/i;

/** NaN unless it is a number and a unit, such as `32MB`. */
export function parseBytes(written: string): number {
  const [, amount, prefix = ''] = SIZE.exec(written) ?? [];
  return Math.floor(Number(amount) * 1024 ** UNITS.indexOf(`${prefix.toUpperCase()}B`));
}

export function formatBytes(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(power === 0 ? 4 : 3))} ${UNITS[power]}`;
}
