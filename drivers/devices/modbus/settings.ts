import * as z from 'zod';
import { foldName } from '../../../runtime/names.js';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../../runtime/time.js';
import { choice, duration, realNumber, section, wholeNumber } from '../../settings.js';
import { ADDRESS_MAX, type ReadFunction, readsBits } from './frames.js';
import { ORDERS, type Point, RegisterMap, TYPE_NAMES, widthOf } from './registers.js';

const REGISTER_MAX = 0xffff;
/** The fields that say who was asked. */
export const ADDRESS_FIELDS = { address: 'INT', sensor: 'INT' } as const;

/** Devices of one kind. */
export interface Group {
  /** Left out, address 1 is asked, and in a capture any address will do. */
  readonly addresses: readonly number[] | undefined;
  readonly map: RegisterMap;
}

export interface BusSettings {
  readonly groups: readonly Group[];
  readonly everyMs: number;
  readonly timeoutMs: number;
  readonly pauseMs: number;
}

const ADDRESS_HINT = `write a number from 1 to ${ADDRESS_MAX}, or a list such as [1, 2]`;
const addresses = z.preprocess(
  (written) => [written].flat(),
  z.array(wholeNumber(1, ADDRESS_MAX, ADDRESS_HINT)).min(1, { error: ADDRESS_HINT }),
);
const anyNumber = realNumber(-Number.MAX_VALUE, Number.MAX_VALUE, 'write a number');

/** Keys of a register that may also be written once for all. */
const HABITS = {
  function: wholeNumber(1, 4, 'write 3 for holding registers, 4 for input registers, 1 for coils or 2 for inputs')
    .transform((code) => code as ReadFunction)
    .optional(),
  order: choice(ORDERS).optional(),
};

const register = section(
  {
    register: wholeNumber(0, REGISTER_MAX, 'write its number on the wire, such as 1 or 0x0101'),
    ...HABITS,
    type: choice(TYPE_NAMES).optional(),
    scale: anyNumber.optional(),
    offset: anyNumber.optional(),
    bit: wholeNumber(0, 15, 'write a number from 0 to 15').optional(),
    missing: anyNumber.optional(),
  },
  '{ register: 1, type: int16, scale: 0.1 }',
);

const REGISTERS_HINT = 'name each field, as in { temp: { register: 1, scale: 0.1 } }';
const MAP = {
  registers: z
    .record(z.string(), register, { error: REGISTERS_HINT })
    .refine((registers) => Object.keys(registers).length > 0, { error: REGISTERS_HINT }),
  ...HABITS,
};

const BUS = {
  addresses: addresses.optional(),
  every: duration(10, DAY_MS, 'write a time such as 10s').default(SECOND_MS),
  timeout: duration(10, MINUTE_MS, 'write a time such as 500ms').default(SECOND_MS),
  // The standard asks for 3.5 characters, which is 32 ms at 1200 baud.
  pause: duration(1, MINUTE_MS, 'write a time such as 50ms').default(50),
  also: z
    .array(section({ addresses, ...MAP }, '{ addresses: [5], registers: { … } }'), { error: 'write a list' })
    .default([]),
};

type Written<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
type Complain = (path: PropertyKey[], hint: string) => void;

function mapOf({ registers, ...habits }: Written<typeof MAP>, complain: Complain): RegisterMap {
  const taken = new Set(Object.keys(ADDRESS_FIELDS));
  const points = Object.entries(registers).map(([name, written]): Point => {
    const { register, type = 'int16', scale = 1, offset = 0, bit, missing } = written;
    const [code, order] = [written.function ?? habits.function ?? 3, written.order ?? habits.order ?? 'ABCD'];
    const point = { name, function: code, register, type, order, scale, offset, bit, missing };
    const refuse = (hint: string): void => complain(['registers', name], hint);
    const isNumber = (written.type ?? written.scale ?? written.offset) !== undefined;
    if (taken.has(foldName(name))) refuse('that name is taken; choose another');
    if (register + widthOf(point) - 1 > REGISTER_MAX) refuse(`it would end beyond register ${REGISTER_MAX}`);
    if (readsBits(code) && bit !== undefined) refuse(`function ${code} reads single bits already; remove bit`);
    if (isNumber && (readsBits(code) || bit !== undefined)) refuse('a bit has no type, scale or offset');
    taken.add(foldName(name));
    return point;
  });
  return new RegisterMap(points);
}

function busOf(written: Written<typeof BUS & typeof MAP>, context: z.RefinementCtx): BusSettings {
  const taken = new Set<number>();
  const groups = [written, ...written.also].map((group, index): Group => {
    const complain: Complain = (path, message) => {
      const place = index === 0 ? path : ['also', index - 1, ...path];
      context.issues.push({ code: 'custom', input: group, path: place, message });
    };
    for (const address of group.addresses ?? [1]) {
      if (taken.has(address)) complain(['addresses'], `${address} is listed twice`);
      taken.add(address);
    }
    return { addresses: group.addresses, map: mapOf(group, complain) };
  });
  return { groups, everyMs: written.every, timeoutMs: written.timeout, pauseMs: written.pause };
}

export const MODBUS_SETTINGS = section({ ...MAP, ...BUS }, '{ addresses: [1], registers: { … } }').transform(busOf);

/** The settings of a device that brings its own map. */
export function settingsWithMap(map: Written<typeof MAP>): z.ZodType<BusSettings> {
  return section(BUS, '{ addresses: [1, 2], every: 10s }').transform((bus, context) =>
    busOf({ ...bus, ...map }, context),
  );
}
