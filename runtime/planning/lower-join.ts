import { type Fields, refer } from '../binding/bound.js';
import { columnsIn, type Expression, operandsOf, test } from '../expressions/expression.js';
import { unique } from '../unique.js';
import { forgettingOf } from './join-forgetting.js';
import { shrunk } from './join-shrinking.js';
import type { Lowering } from './lowering.js';
import { type Matching, makePlan } from './plan.js';
import { attach, covers, isProbe, type Relation, type RelationOf, where, withColumn } from './relation.js';
import { type Lowered, netted, placed, placeOf, sortKeys } from './steps.js';
import { type Term, thresholdTerms } from './threshold.js';

/** One side of an equality: a column of one input. */
interface End {
  readonly input: number;
  readonly id: number;
}

interface Equality {
  readonly ends: readonly [End, End];
  readonly matchesNull: boolean;
}

/** Picks out the conditions that a hash index can serve, and makes their sides columns of the inputs. */
function splitEqualities(relations: readonly Relation[], conditions: readonly Expression[], fields: Fields) {
  const inputs = [...relations];
  const equalities: Equality[] = [];
  const rest = conditions.filter((condition) => {
    const same = operandsOf(condition, 'SAME');
    const sides = same ?? operandsOf(condition, '=') ?? [];
    const owners = sides.map((side) =>
      columnsIn(side).length > 0 ? relations.findIndex((input) => covers(input, side)) : -1,
    );
    if (owners.length === 0 || owners.includes(-1) || owners[0] === owners[1]) return true;
    const [first, second] = sides.map((side, index): End => {
      const input = owners[index];
      const [extended, field] = withColumn(inputs[input], side, fields);
      inputs[input] = extended;
      return { input, id: field.id };
    });
    equalities.push({
      ends: first.input < second.input ? [first, second] : [second, first],
      matchesNull: same !== undefined,
    });
    return false;
  });
  return { inputs, equalities, rest };
}

/** Columns that are equal through any chain of equalities, so that `a = b AND b = c` also lets a probe c. */
function classesOf(equalities: readonly Equality[]): End[][] {
  let classes: End[][] = [];
  for (const { ends } of equalities) {
    const touched = classes.filter((members) => members.some(({ id }) => ends.some((end) => end.id === id)));
    const merged = unique([...touched.flat(), ...ends], ({ id }) => id);
    classes = [...classes.filter((members) => !touched.includes(members)), merged];
  }
  return classes;
}

export function lowerJoin(written: RelationOf<'join'>, wanted: readonly number[], lowering: Lowering): Lowered {
  if (isProbe(written)) return lowering.atLeast(asLookups(written), wanted);
  const forgets = forgettingOf(written);
  const join = forgets === undefined ? shrunk(written, wanted, lowering) : written;
  const { fields } = lowering;
  const { inputs, equalities, rest } = splitEqualities(join.inputs, join.conditions, fields);
  const classes = classesOf(equalities).map((members) =>
    inputs.map((_, input) => {
      const [first, ...others] = members.filter((end) => end.input === input).map(({ id }) => refer(fields.get(id)));
      for (const other of others) inputs[input] = where(inputs[input], test('=', first, other));
      return first === undefined ? -1 : columnsIn(first)[0];
    }),
  );
  const sides = inputs.map((input) => lowering.just(input, [...wanted, ...classes.flat(), ...columnsIn(...rest)]));
  const ids = sides.flatMap((side) => side.ids);
  const step = {
    kind: 'join',
    forgets,
    classes: classes.map((members) => members.map((id, input) => (id < 0 ? id : placeOf(sides[input], id)))),
    conditions: rest.map((condition) => placed({ ids }, condition)),
  } as const;
  return {
    ids,
    plan: makePlan(
      step,
      sides.map(({ plan }) => plan),
      lowering.labels(ids),
    ),
  };
}

/** A probe looks into the other inputs one by one, taking first those that a condition ties to what it has so far. */
function asLookups({ inputs, conditions }: RelationOf<'join'>): Relation {
  let found = inputs.find(isProbe) as Relation;
  let others = inputs.filter((input) => input !== found);
  let pending = conditions;
  while (others.length > 0) {
    const tying = (other: Relation): Expression[] =>
      pending.filter((condition) => covers({ ids: [...found.ids, ...other.ids] }, condition));
    const next = others.find((other) => tying(other).length > 0) ?? others[0];
    const applied = tying(next);
    found = attach('inner', found, next, applied);
    others = others.filter((other) => other !== next);
    pending = pending.filter((condition) => !applied.includes(condition));
  }
  return found;
}

export function lowerAttach(relation: RelationOf<'attach'>, wanted: readonly number[], lowering: Lowering): Lowered {
  const { attachment, mark, value } = relation;
  if (mark !== undefined && !wanted.includes(mark)) return lowering.atLeast(relation.input, wanted);
  const { inputs, equalities, rest } = splitEqualities(
    [relation.input, relation.right],
    relation.conditions,
    lowering.fields,
  );
  const probes = isProbe(relation.input);
  const terms =
    attachment === 'exists' && !probes && rest.length === 1 ? thresholdTerms(rest[0], inputs[0], inputs[1]) : undefined;
  const [leftSide, rightSide, order] =
    terms === undefined ? [inputs[0], inputs[1], undefined] : asThreshold(inputs, equalities, terms, lowering.fields);

  const compared = [...equalities.flatMap(({ ends }) => ends.map(({ id }) => id)), ...columnsIn(...rest)];
  const left = lowering.just(leftSide, [...wanted, ...compared, ...(order ?? []).map(({ field }) => field.id)]);
  const rightIds = rightSide.ids.filter(
    (id) => id !== value && (compared.includes(id) || (mark === undefined && wanted.includes(id))),
  );
  const right = lowering.exactly(rightSide, value === undefined ? rightIds : [value, ...rightIds]);
  const matching: Matching = {
    keys: equalities.map(({ ends, matchesNull }) => ({
      left: placeOf(left, ends[0].id),
      right: placeOf(right, ends[1].id),
      matchesNull,
    })),
    conditions: rest.map((condition) => placed({ ids: [...left.ids, ...right.ids] }, condition)),
  };
  const ids = [...left.ids, ...(mark === undefined ? right.ids : [mark])];
  const names = lowering.labels(ids);
  if (order === undefined)
    return { ids, plan: makePlan({ kind: 'attach', attachment, probes, ...matching }, [left.plan, right.plan], names) };
  const step = { kind: 'threshold', order: sortKeys(left, order), ...matching } as const;
  return { ids, plan: makePlan(step, [left.plan, netted(right.plan, 'all')], names) };
}

/** Some right row lies beyond a left row just when the furthest one does, so only that one is needed. */
function asThreshold(
  sides: readonly Relation[],
  equalities: readonly Equality[],
  terms: readonly Term[],
  fields: Fields,
) {
  const ordered = (side: 'left' | 'right') => {
    let relation = sides[side === 'left' ? 0 : 1];
    const order = terms.map((term) => {
      const [extended, field] = withColumn(relation, term[side], fields);
      relation = extended;
      return { field, isDescending: term.isRightGreater === (side === 'right'), nullsFirst: false };
    });
    return { input: relation, order };
  };
  const [left, right] = [ordered('left'), ordered('right')];
  const partition = equalities.map(({ ends }) => ends[1].id);
  const furthest: Relation = { kind: 'top', ...right, partition, limit: { count: 1, offset: 0 }, ids: right.input.ids };
  return [left.input, furthest, left.order] as const;
}
