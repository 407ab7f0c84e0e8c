import type { Value } from '../values.js';
import type { ScalarFunction, ScalarFunctions } from './scalar.js';

/** The mean radius of the Earth. */
const EARTH_METRES = 6_371_008.8;

function numeric(
  evaluate: (...values: number[]) => number,
  returns: ScalarFunction['returns'] = 'REAL',
): ScalarFunction {
  return { parameters: new Array(evaluate.length).fill('number'), returns, evaluate };
}

function monotone(...definition: Parameters<typeof numeric>): ScalarFunction {
  return { ...numeric(...definition), isMonotone: true };
}

function radians(degrees: number): number {
  return (degrees * Math.PI) / 180;
}

/** Halves go away from zero. The decimal point is moved in text, so that 1.005 rounds as it reads. */
function round(value: number, digits = 0): number {
  const shift = (number: number, places: number): number => {
    const [mantissa, exponent] = number.toExponential().split('e');
    return Number(`${mantissa}e${Number(exponent) + places}`);
  };
  const places = Math.trunc(Math.max(-300, Math.min(300, digits)));
  const rounded = shift(Math.round(shift(Math.abs(value), places)), -places);
  return Number.isFinite(rounded) ? Math.sign(value) * rounded : value;
}

/** Metres along the Earth's surface between two points in degrees, by the haversine formula. */
function distance(latitude: number, longitude: number, otherLatitude: number, otherLongitude: number): number {
  const haversine = (degrees: number): number => Math.sin(radians(degrees) / 2) ** 2;
  const across = Math.cos(radians(latitude)) * Math.cos(radians(otherLatitude)) * haversine(otherLongitude - longitude);
  return 2 * EARTH_METRES * Math.asin(Math.min(1, Math.sqrt(haversine(otherLatitude - latitude) + across)));
}

/** Skips NULL. */
function pick(isBetter: (value: number | string, best: number | string) => boolean): ScalarFunction {
  const evaluate = (...values: (number | string | null)[]): Value =>
    values.reduce((best, value) => (value !== null && (best === null || isBetter(value, best)) ? value : best));
  return { parameters: ['alike'], repeats: true, takesNull: true, isMonotone: true, returns: 'first', evaluate };
}

export const MATHS_FUNCTIONS: ScalarFunctions = {
  ABS: numeric(Math.abs, 'first'),
  SIGN: monotone(Math.sign, 'INT'),
  FLOOR: monotone(Math.floor, 'INT'),
  CEIL: monotone(Math.ceil, 'INT'),
  TRUNC: monotone(Math.trunc, 'INT'),
  ROUND: {
    parameters: ['number', 'number'],
    optional: 1,
    isMonotone: true,
    returns: 'first',
    evaluate: (value: number, digits?: number) => round(Number(value), digits),
  },
  MOD: numeric((dividend, divisor) => dividend % divisor),
  SQRT: monotone(Math.sqrt),
  POWER: numeric(Math.pow),
  EXP: monotone(Math.exp),
  LN: monotone(Math.log),
  LOG2: monotone(Math.log2),
  LOG10: monotone(Math.log10),
  PI: numeric(() => Math.PI),
  SIN: numeric(Math.sin),
  COS: numeric(Math.cos),
  TAN: numeric(Math.tan),
  ASIN: monotone(Math.asin),
  ACOS: monotone(Math.acos),
  ATAN: monotone(Math.atan),
  ATAN2: numeric(Math.atan2),
  RADIANS: monotone(radians),
  DEGREES: monotone((angle) => (angle * 180) / Math.PI),
  DISTANCE: numeric(distance),
  LEAST: pick((value, best) => value < best),
  GREATEST: pick((value, best) => value > best),
  NULLIF: {
    parameters: ['alike', 'alike'],
    takesNull: true,
    returns: 'first',
    evaluate: (value: Value, unwanted: Value) => (value === unwanted ? null : value),
  },
};
