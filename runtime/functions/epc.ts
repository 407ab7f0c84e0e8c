/** Functions that read the GS1 key out of an RFID tag's EPC, given in hex. Many tags hold none, and give NULL. */
import type { ColumnType, Value } from '../values.js';
import {
  CHARACTER_BITS,
  EPC_LAYOUTS,
  type EpcField,
  type EpcLayout,
  fieldsOf,
  PREAMBLE_BITS,
  storedBitsOf,
} from './epc-layout.js';
import type { ScalarFunction, ScalarFunctions } from './scalar.js';

interface Epc {
  readonly layout: EpcLayout;
  readonly filter: number;
  /** The company prefix, the reference and any serial. */
  readonly parts: readonly string[];
}

const HEX = /^(?:0x)?([\da-f]{24,52})$/i;
/** The 82 characters that GS1 allows, and then the zeros that fill the field. */
const GS1_TEXT = /^([!"%-?A-Z_a-z]+)\0*$/;
const ESCAPED_IN_URI = /["%&/<>?]/g;

class BitReader {
  readonly #value: bigint;
  #leftCount: number;

  constructor(value: bigint, bitCount: number) {
    this.#value = value;
    this.#leftCount = bitCount;
  }

  take(bitCount = this.#leftCount): bigint {
    this.#leftCount -= bitCount;
    return BigInt.asUintN(bitCount, this.#value >> BigInt(this.#leftCount));
  }
}

function readPart(reader: BitReader, { coding, bits, length }: EpcField): string | undefined {
  if (coding === 'text') {
    const codes = Array.from({ length }, () => Number(reader.take(CHARACTER_BITS)));
    const isRestEmpty = reader.take(bits - length * CHARACTER_BITS) === 0n;
    return isRestEmpty ? GS1_TEXT.exec(String.fromCharCode(...codes))?.[1] : undefined;
  }
  const digits = String(reader.take(bits));
  if (length === 0 && digits === '0') return '';
  if (digits.length > length) return undefined;
  return coding === 'padded' ? digits.padStart(length, '0') : digits;
}

function decode(written: string): Epc | undefined {
  const hex = HEX.exec(written)?.[1];
  if (hex === undefined) return undefined;
  const bitCount = hex.length * 4;
  const reader = new BitReader(BigInt(`0x${hex}`), bitCount);
  const [header, filter, partition] = Object.values(PREAMBLE_BITS).map((bits) => Number(reader.take(bits)));
  const layout = EPC_LAYOUTS.find((candidate) => candidate.header === header);
  if (layout === undefined || bitCount < layout.bits || bitCount > storedBitsOf(layout)) return undefined;
  const parts = fieldsOf(layout, partition)?.map((field) => readPart(reader, field));
  const isWhole = parts?.every((part) => part !== undefined) && reader.take() === 0n;
  return isWhole ? { layout, filter, parts } : undefined;
}

function uriBodyOf({ parts }: Epc): string {
  return parts.join('.').replace(ESCAPED_IN_URI, encodeURIComponent);
}

/** As under a barcode: the first digit of the reference goes before the company prefix, and a check digit last. */
function keyOf({ parts: [company, reference] }: Epc): string {
  const digits = reference[0] + company + reference.slice(1);
  const sum = [...digits].reverse().reduce((total, digit, place) => total + Number(digit) * (place % 2 ? 1 : 3), 0);
  return digits + ((10 - (sum % 10)) % 10);
}

function ofEpc(returns: ColumnType, pick: (epc: Epc) => Value | undefined): ScalarFunction {
  const evaluate = (written: string): Value | undefined => {
    const epc = decode(written);
    return epc && pick(epc);
  };
  return { parameters: ['text'], returns, evaluate };
}

export const EPC_FUNCTIONS: ScalarFunctions = {
  EPC_SCHEME: ofEpc('TEXT', ({ layout }) => layout.scheme),
  EPC_URI: ofEpc('TEXT', (epc) => `urn:epc:id:${epc.layout.scheme}:${uriBodyOf(epc)}`),
  EPC_TAG_URI: ofEpc(
    'TEXT',
    (epc) => `urn:epc:tag:${epc.layout.scheme}-${epc.layout.bits}:${epc.filter}.${uriBodyOf(epc)}`,
  ),
  EPC_GTIN: ofEpc('TEXT', (epc) => (epc.layout.scheme === 'sgtin' ? keyOf(epc) : null)),
  EPC_SSCC: ofEpc('TEXT', (epc) => (epc.layout.scheme === 'sscc' ? keyOf(epc) : null)),
  EPC_COMPANY: ofEpc('TEXT', ({ parts }) => parts[0]),
  EPC_REFERENCE: ofEpc('TEXT', ({ parts }) => parts[1]),
  EPC_SERIAL: ofEpc('TEXT', ({ parts }) => parts[2]),
  EPC_FILTER: ofEpc('INT', ({ filter }) => filter),
};
