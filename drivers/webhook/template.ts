import { refuse } from '../../runtime/errors.js';
import { escapeMarkup, type Field, type Occasion, parseField, textOf } from './fields.js';

/** No brace of JSON is followed by a letter, so a template needs no way to escape those. */
const PLACEHOLDER = /\{([\p{L}_][\p{L}\p{M}\p{N}_.|]*)\}/u;
const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
const MARKUP_TYPE = /^[^;]*[/+](xml|html)\s*(;|$)/i;
const FORM_TYPE = /^application\/x-www-form-urlencoded/i;
const LOOKS_LIKE_JSON = /^\s*(\{\s*"|\[\s*[{"])/;
const SAMPLE: Occasion = { notice: { query: '', time: 0, op: 'fire', row: {} }, gateway: '', keys: [] };

/** The body of a request, with a result's values filled in. They are escaped for its type, so none can change its shape. */
export class BodyTemplate {
  readonly contentType: string;
  readonly render: (occasion: Occasion) => string;

  /** `written` is text, or a mapping or a list that is to be sent as JSON or as a form. */
  constructor(written: string | object, contentType: string | undefined, columns: readonly string[]) {
    const isPlain = typeof written === 'string' && !LOOKS_LIKE_JSON.test(written);
    this.contentType = contentType ?? (isPlain ? 'text/plain; charset=utf-8' : 'application/json');
    const compile = JSON_TYPE.test(this.contentType) ? compileJson : compileOther;
    this.render = compile(written, columns, this.contentType);
  }
}

/** Fixed text at the even places, and placeholders at the odd ones. */
function split(text: string): string[] {
  if (/\{\{\s*[\p{L}.]/u.test(text))
    refuse('bad-template', undefined, 'a placeholder has one pair of braces', 'write {query}, with no spaces');
  return text.split(PLACEHOLDER);
}

/** `spell` is given each value, and the fixed text before it. */
function compileText(
  text: string,
  columns: readonly string[],
  spellAfter: (before: string) => (value: unknown) => string,
): (occasion: Occasion) => string {
  const parts = split(text).map((part, index, all) => {
    if (index % 2 === 0) return () => part;
    const [field, spell] = [parseField(part, columns), spellAfter(all.slice(0, index).join(''))];
    return (occasion: Occasion) => spell(field(occasion));
  });
  return (occasion) => parts.map((part) => part(occasion)).join('');
}

/** A string that is one placeholder and nothing else becomes the value itself, so a number stays a number. */
function compileValue(written: unknown, columns: readonly string[]): Field {
  if (typeof written === 'string') {
    const [before, name, after, ...rest] = split(written);
    if (before === '' && after === '' && rest.length === 0) return parseField(name, columns);
    return compileText(written, columns, () => textOf);
  }
  if (typeof written !== 'object' || written === null) return () => written;
  const members = Object.entries(written).map(([name, value]) => [name, compileValue(value, columns)] as const);
  if (Array.isArray(written)) return (occasion) => members.map(([, field]) => field(occasion));
  return (occasion) => Object.fromEntries(members.map(([name, field]) => [name, field(occasion)]));
}

function compileJson(written: string | object, columns: readonly string[]): (occasion: Occasion) => string {
  if (typeof written !== 'string') {
    const value = compileValue(written, columns);
    return (occasion) => JSON.stringify(value(occasion));
  }
  const render = compileText(written, columns, (before) => {
    const isInString = before.replace(/\\./gs, '').split('"').length % 2 === 0;
    return isInString ? (value) => JSON.stringify(textOf(value)).slice(1, -1) : (value) => JSON.stringify(value);
  });
  try {
    JSON.parse(render(SAMPLE));
  } catch {
    refuse('bad-template', undefined, 'this body is not JSON', 'write it as YAML, as in body: { text: "{summary}" }');
  }
  return render;
}

function compileOther(
  written: string | object,
  columns: readonly string[],
  type: string,
): (occasion: Occasion) => string {
  const encode = (value: unknown): string => new URLSearchParams({ '': textOf(value) }).toString().slice(1);
  if (typeof written === 'string') {
    const spell = MARKUP_TYPE.test(type) ? (value: unknown) => escapeMarkup(textOf(value)) : textOf;
    return compileText(written, columns, () => (FORM_TYPE.test(type) ? encode : spell));
  }
  if (!FORM_TYPE.test(type) || Array.isArray(written))
    refuse('bad-template', undefined, `this body cannot be sent as ${type}`, 'write it as text');
  const form = compileValue(written, columns);
  return (occasion) =>
    Object.entries(form(occasion) as object)
      .map((pair) => pair.map(encode).join('='))
      .join('&');
}
