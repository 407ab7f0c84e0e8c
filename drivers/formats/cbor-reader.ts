/**
 * Reads plain RFC 8949, in time and memory that are linear in its length. The library that writes our CBOR cannot be
 * told to leave out its extensions, and with shared references 146 bytes keep it busy for seconds.
 */
import { SECOND_MS } from '../../runtime/time.js';
import { ByteReader, narrow } from './byte-reader.js';
import { Malformed, orReject } from './malformed.js';

const DEPTH_MAX = 64;
/** Room for any tag or serial number. Longer ones take quadratic time to print. */
const BIGNUM_BYTES_MAX = 64;
const INDEFINITE = 31;
const BREAK = 0xff;
const MAJOR = { unsigned: 0, negative: 1, bytes: 2, text: 3, list: 4, map: 5, tag: 6, simple: 7 };
const TAG = { epoch: 1, bignum: 2, negativeBignum: 3, decimal: 4, bigfloat: 5 };

/** Maps become objects with their keys as text. An integer is a bigint only where it must be. Throws `Malformed`. */
export function readCbor(bytes: Uint8Array): unknown {
  const reader = new ByteReader(bytes);
  const document = readItem(reader, 0);
  if (!reader.isAtEnd) throw new Malformed('more bytes follow its end');
  return document;
}

/** In bytes. Undefined if it is malformed, or not all there. */
export function lengthOfFirstItem(bytes: Uint8Array): number | undefined {
  const reader = new ByteReader(bytes);
  return orReject('bad-cbor', { reject() {} }, () => {
    readItem(reader, 0);
    return reader.offset;
  });
}

function readItem(reader: ByteReader, depth: number): unknown {
  if (depth > DEPTH_MAX) throw new Malformed(`it is nested more than ${DEPTH_MAX} deep`);
  const head = reader.byte();
  const [major, info] = [head >> 5, head & 0x1f];
  const next = (): unknown => readItem(reader, depth + 1);
  switch (major) {
    case MAJOR.unsigned:
      return readArgument(reader, info);
    case MAJOR.negative:
      return narrow(-1n - BigInt(readArgument(reader, info)));
    case MAJOR.bytes:
      return readString(reader, major, info);
    case MAJOR.text:
      return readString(reader, major, info).toString();
    case MAJOR.list:
      return readMany(reader, info, next);
    case MAJOR.map:
      return Object.fromEntries(readMany(reader, info, () => [keyOf(next()), next()]));
    case MAJOR.tag:
      return untag(readArgument(reader, info), next());
    default:
      return readSimple(reader, info);
  }
}

function readArgument(reader: ByteReader, info: number): number | bigint {
  if (info < 24) return info;
  if (info > 27) throw new Malformed('it has a length of no known form');
  const bytes = reader.take(2 ** (info - 24));
  return bytes.length === 8 ? narrow(bytes.readBigUInt64BE()) : bytes.readUIntBE(0, bytes.length);
}

/** Nothing is set aside for the count that a header claims: a false one runs into the end of the bytes. */
function readMany<Item>(reader: ByteReader, info: number, read: () => Item): Item[] {
  const items: Item[] = [];
  if (info === INDEFINITE) while (!reader.skip(BREAK)) items.push(read());
  else for (const count = readArgument(reader, info); items.length < count; ) items.push(read());
  return items;
}

function readString(reader: ByteReader, major: number, info: number): Buffer {
  if (info !== INDEFINITE) return reader.take(readArgument(reader, info));
  const pieces = readMany(reader, info, () => {
    const head = reader.byte();
    if (head >> 5 !== major) throw new Malformed('a string has a piece of another type');
    return reader.take(readArgument(reader, head & 0x1f));
  });
  return Buffer.concat(pieces);
}

function keyOf(key: unknown): string {
  if (typeof key === 'object') throw new Malformed('a key is neither text nor a number');
  return String(key);
}

/** A tag that changes nothing of use to a column gives its content as it is. */
function untag(tag: number | bigint, content: unknown): unknown {
  switch (tag) {
    case TAG.epoch:
      if (typeof content !== 'number') throw new Malformed('a time is not a number');
      return new Date(Math.round(content * SECOND_MS));
    case TAG.bignum:
      return narrow(bignumOf(content));
    case TAG.negativeBignum:
      return narrow(-1n - bignumOf(content));
    case TAG.decimal:
    case TAG.bigfloat: {
      const isPair = Array.isArray(content) && content.length === 2;
      if (!isPair || !content.every((part) => Number.isInteger(part) || typeof part === 'bigint'))
        throw new Malformed('a fraction is not a pair of integers');
      const [exponent, mantissa] = content;
      return tag === TAG.decimal ? Number(`${mantissa}e${exponent}`) : Number(mantissa) * 2 ** Number(exponent);
    }
    default:
      return content;
  }
}

function bignumOf(content: unknown): bigint {
  if (Buffer.isBuffer(content) && content.length <= BIGNUM_BYTES_MAX) return BigInt(`0x0${content.toString('hex')}`);
  throw new Malformed(`a big number is not a string of at most ${BIGNUM_BYTES_MAX} bytes`);
}

function readSimple(reader: ByteReader, info: number): unknown {
  switch (info) {
    case 20:
      return false;
    case 21:
      return true;
    case 22:
    case 23:
      return null;
    case 25:
      return halfFloatOf(reader.take(2).readUInt16BE());
    case 26:
      return reader.take(4).readFloatBE();
    case 27:
      return reader.take(8).readDoubleBE();
    default:
      throw new Malformed('it has a value of no known type');
  }
}

function halfFloatOf(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 0x1f, bits & 0x3ff];
  if (exponent === 0x1f) return fraction === 0 ? sign * Infinity : Number.NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (fraction + 0x400) * 2 ** (exponent - 25));
}
