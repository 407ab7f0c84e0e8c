import {
  CHARACTER_BITS,
  COMPANY_DIGITS_MAX,
  EPC_LAYOUTS,
  type EpcField,
  fieldsOf,
  PREAMBLE_BITS,
  storedBitsOf,
} from '../../runtime/functions/epc-layout.js';

const TAG_URI = /^(?:urn:epc:tag:)?([a-z]+-\d+):([0-7])\.(\d+)\.(.*)$/;

function binary(value: number | bigint, bits: number): string {
  return value.toString(2).padStart(bits, '0');
}

/** Undefined if the part does not fit. */
function encodePart(part: string, { coding, bits, length }: EpcField): string | undefined {
  if (coding === 'padded' ? part.length !== length : part.length === 0 || part.length > length) return undefined;
  if (coding === 'text') {
    if (!/^[!-z]+$/.test(part)) return undefined;
    return [...part]
      .map((character) => binary(character.charCodeAt(0), CHARACTER_BITS))
      .join('')
      .padEnd(bits, '0');
  }
  const isNumber = (coding === 'padded' ? /^\d*$/ : /^(?:0|[1-9]\d*)$/).test(part);
  return isNumber && BigInt(part) < 1n << BigInt(bits) ? binary(BigInt(part), bits) : undefined;
}

/** Makes the EPC, in hex, for a tag URI such as `sgtin-96:3.0614141.812345.6789`. Throws if no tag could hold it. */
export function encodeEpc(tagUri: string): string {
  const [, name, filter, company = '', rest] = TAG_URI.exec(tagUri) ?? [];
  const layout = EPC_LAYOUTS.find(({ scheme, bits }) => name === `${scheme}-${bits}`);
  const partition = COMPANY_DIGITS_MAX - company.length;
  const fields = layout && fieldsOf(layout, partition);
  if (layout === undefined || fields === undefined)
    throw new RangeError(`${tagUri} is no tag URI; write one as sgtin-96:3.0614141.812345.6789`);

  // Only the last part can hold a dot of its own.
  const [reference, ...serial] = rest.split('.');
  const parts = layout.serial === undefined ? [company, rest] : [company, reference, serial.join('.')];
  const body = fields.map((field, index) => encodePart(decodeURIComponent(parts[index]), field));
  if (body.includes(undefined)) throw new RangeError(`${parts[body.indexOf(undefined)]} does not fit in ${tagUri}`);
  const preamble = [
    binary(layout.header, PREAMBLE_BITS.header),
    binary(Number(filter), PREAMBLE_BITS.filter),
    binary(partition, PREAMBLE_BITS.partition),
  ];
  const bits = [...preamble, ...body].join('').padEnd(storedBitsOf(layout), '0');
  return BigInt(`0b${bits}`).toString(16).toUpperCase();
}
