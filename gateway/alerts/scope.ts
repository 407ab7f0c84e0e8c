/** Which alerts a person means. */
import { refuse } from '../../runtime/errors.js';
import { fingerprint } from '../../runtime/fingerprint.js';
import { coerceNumber, coerceText, Misfit } from '../../runtime/input/coerce.js';
import { findByName, foldName, namesOf, suggest } from '../../runtime/names.js';
import { builtInAlert, type Program } from '../../runtime/planning/compile.js';
import type { Query } from '../../runtime/planning/query.js';
import type { Column, Row, Value } from '../../runtime/values.js';
import { findBuiltIn, GATEWAY_ALERTS } from '../inputs/built-ins.js';
import type { AlertRequest, Scope } from './protocol.js';

/** An alert as the program has it. */
export type Rule = Pick<Query, 'name' | 'columns'> & { readonly severity: string; readonly keys: readonly Column[] };

export function ruleOf({ name, columns, alert }: Query): Rule[] {
  return alert ? [{ name, columns, severity: alert.severity, keys: alert.keys.map((index) => columns[index]) }] : [];
}

/** They are in no program, and run beside every one. */
export function builtInAlerts(program: Program): Query[] {
  return [builtInAlert(program), ...GATEWAY_ALERTS.map((name) => findBuiltIn(name) as Query)];
}

/** Whether a silence or a request takes in this key of an alert. */
export function covers(scope: Scope, { query = '', key = {}, origin = null }: Scope): boolean {
  if (scope.origin !== undefined && scope.origin !== origin) return false;
  if (scope.query !== undefined && foldName(scope.query) !== foldName(query)) return false;
  const values = new Map(Object.entries(key).map(([name, value]) => [foldName(name), String(value)]));
  return Object.entries(scope.key ?? {}).every(([name, value]) => values.get(foldName(name)) === String(value));
}

/** The same for two scopes that differ only in spelling. */
export function nameOfScope({ query = '', key = {}, origin }: Scope): string {
  const pairs = Object.entries(key).map(([name, value]) => JSON.stringify([foldName(name), value]));
  return fingerprint([foldName(query), pairs.sort(), ...(origin === undefined ? [] : [origin])]);
}

export function findRule(name: string, rules: readonly Rule[]): Rule {
  const message = `there is no alert named ${name}, and none is raised with that id`;
  return findByName(rules, name) ?? refuse('unknown-alert', undefined, message, suggest(name, namesOf(rules)));
}

/** Checks a request's name and key against the program, and gives each value its column's type. */
export function scopeOf({ alert, key = {}, origin, all }: AlertRequest, rules: readonly Rule[]): Scope {
  const pairs = Object.entries(key);
  if (alert === undefined && pairs.length === 0 && origin === undefined && !all)
    refuse('bad-request', undefined, 'no alert is named', 'give a name, an id or a key, or ask for all');
  const rule = alert === undefined ? undefined : findRule(alert, rules);
  const columns = (rule ? [rule] : rules).flatMap(({ keys }) => keys);
  const typed = pairs.map(([name, value]) => {
    const message = `${rule ? `${rule.name} has no` : 'no alert has a'} BY column named ${name}`;
    const column =
      findByName(columns, name) ??
      refuse('unknown-name', undefined, message, suggest(name, [...new Set(namesOf(columns))]));
    // One name may be a number in one alert and text in another, and 007 has to stay 007 for the text.
    const isMixed = columns.some((other) => foldName(other.name) === foldName(name) && other.type !== column.type);
    return [column.name, isMixed ? value : typedFor(value, column)];
  });
  return { query: rule?.name, key: typed.length > 0 ? Object.fromEntries(typed) : undefined, origin };
}

/** The one key of this alert that a scope stands for, if it gives a value for each BY column and no other. */
export function wholeKeyOf({ key = {} }: Scope, { keys }: Rule): Row | undefined {
  const values = new Map(Object.entries(key).map(([name, value]) => [foldName(name), value as Value]));
  if (values.size !== keys.length) return undefined;
  const pairs = keys.map((column) => [column.name, coerce(values.get(foldName(column.name)), column)] as const);
  const isWhole = pairs.every(([name, value]) => values.has(foldName(name)) && !(value instanceof Misfit));
  return isWhole ? Object.fromEntries(pairs) : undefined;
}

function typedFor(written: Value, column: Column): Value {
  const value = coerce(written, column);
  if (!(value instanceof Misfit)) return value;
  return refuse('bad-value', undefined, `${column.name} is ${column.type}, and cannot be ${written}`);
}

function coerce(written: Value | undefined, { name, type }: Column): Value | Misfit {
  if (type === 'TEXT' || type === 'NULL') return coerceText(written);
  const value = coerceNumber(written, { name, type, inSeconds: false }, {});
  if (value instanceof Misfit) return value;
  if (Number.isNaN(value)) return null;
  return type === 'BOOLEAN' ? value === 1 : value;
}
