/**
 * How the GS1 EPC Tag Data Standard lays a key out on a tag, from the most significant bit:
 *
 *     header 8 | filter 3 | partition 3 | company prefix | reference | serial | zeros
 *
 * The company prefix and the reference share a fixed number of bits and digits, and the partition says where they meet.
 */

/** A number with its leading zeros, a number without, or characters of seven bits. */
export type Coding = 'padded' | 'integer' | 'text';

export interface EpcField {
  readonly coding: Coding;
  readonly bits: number;
  /** In digits or characters: exact if `padded`, and otherwise the most. */
  readonly length: number;
}

export interface EpcLayout {
  readonly header: number;
  readonly scheme: 'sgtin' | 'sscc' | 'grai' | 'giai';
  readonly bits: number;
  /** Its bits and length include those of the company prefix. */
  readonly reference: EpcField;
  readonly serial?: EpcField;
}

export const PREAMBLE_BITS = { header: 8, filter: 3, partition: 3 };
export const CHARACTER_BITS = 7;
/** That of partition 0. Each further partition has a digit less. */
export const COMPANY_DIGITS_MAX = 12;
const COMPANY_BITS = [40, 37, 34, 30, 27, 24, 20];
/** A tag's memory is made of these, so an EPC is filled up with zeros to a whole one. */
const WORD_BITS = 16;

const field = (coding: Coding, bits: number, length: number): EpcField => ({ coding, bits, length });
const ITEM = field('padded', 44, 13);
const ASSET_TYPE = field('padded', 44, 12);
const SERIAL = field('integer', 38, 12);

export const EPC_LAYOUTS: readonly EpcLayout[] = [
  { header: 0x30, scheme: 'sgtin', bits: 96, reference: ITEM, serial: SERIAL },
  { header: 0x31, scheme: 'sscc', bits: 96, reference: field('padded', 58, 17) },
  { header: 0x33, scheme: 'grai', bits: 96, reference: ASSET_TYPE, serial: SERIAL },
  { header: 0x34, scheme: 'giai', bits: 96, reference: field('integer', 82, 25) },
  { header: 0x36, scheme: 'sgtin', bits: 198, reference: ITEM, serial: field('text', 140, 20) },
  { header: 0x37, scheme: 'grai', bits: 170, reference: ASSET_TYPE, serial: field('text', 112, 16) },
  { header: 0x38, scheme: 'giai', bits: 202, reference: field('text', 188, 30) },
];

/** The company prefix, the reference and any serial. Undefined if there is no such partition. */
export function fieldsOf({ reference, serial }: EpcLayout, partition: number): EpcField[] | undefined {
  if (COMPANY_BITS[partition] === undefined) return undefined;
  const company = field('padded', COMPANY_BITS[partition], COMPANY_DIGITS_MAX - partition);
  const rest = field(reference.coding, reference.bits - company.bits, reference.length - company.length);
  return serial === undefined ? [company, rest] : [company, rest, serial];
}

export function storedBitsOf({ bits }: EpcLayout): number {
  return Math.ceil(bits / WORD_BITS) * WORD_BITS;
}
