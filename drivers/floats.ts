/** The shortest decimal that is the same 32-bit float: 230.1, not 230.10000610351562, which would pass a limit of 230.1. */
export function shortestSingle(value: number): number {
  if (Number.isSafeInteger(value)) return value;
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
