export type Conversion = (value: number) => number;

export const celsiusOfFahrenheit: Conversion = (degrees) => (degrees - 32) / 1.8;
export const fahrenheitOfCelsius: Conversion = (degrees) => degrees * 1.8 + 32;

export function times(factor: number): Conversion {
  return (value) => value * factor;
}

export const HPA_PER_INCH_OF_MERCURY = 33.863_89;
export const MM_PER_INCH = 25.4;

/** To three decimals. What is no number, such as null or `nan`, is left as it is: it must not come out as a zero. */
export function convert(value: unknown, conversion: Conversion): unknown {
  const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? Number(conversion(number).toFixed(3)) : value;
}
