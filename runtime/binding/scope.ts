import { refuse } from '../errors.js';
import type { ExpressionOf } from '../expressions/expression.js';
import type { Name, SyntaxOf } from '../language/syntax.js';
import { findByName, foldName, namesOf, nearest, suggest } from '../names.js';
import type { Field } from './bound.js';

/** Rows that an expression can refer to. */
export interface Table {
  readonly name: string;
  readonly fields: readonly Field[];
}

/** What a subquery sees of the query around it, and which of those columns it turns out to use. */
export interface Outside {
  readonly scope: Scope;
  readonly used: Map<number, ExpressionOf<'column'>>;
}

/** The columns that names can mean in one SELECT: those of its FROM, and failing that those of the queries around it. */
export class Scope {
  readonly tables: Table[] = [];

  constructor(readonly outside?: Outside) {}

  static of(table: Table): Scope {
    const scope = new Scope();
    scope.tables.push(table);
    return scope;
  }

  /** `aliases` are the names in the SELECT list, which serve only to explain a mistake. */
  resolve(reference: SyntaxOf<'column'>, aliases: readonly { readonly name: string }[] = []): ExpressionOf<'column'> {
    const found = this.#find(reference);
    if (found !== undefined) return found;
    const { qualifier, name } = reference;
    const tables = qualifier === undefined ? this.tables : [this.tableNamed(qualifier)];
    const owner = tables.length === 1 && tables[0].name !== '' ? `${tables[0].name} has` : 'there is';
    return refuse('unknown-column', name.span, `${owner} no column ${name.text}`, hintFor(name, tables, aliases));
  }

  /** The columns of this SELECT's own FROM that a bare name could mean. */
  fieldsNamed(name: string): Field[] {
    return this.tables.flatMap(({ fields }) => findByName(fields, name) ?? []);
  }

  tableNamed({ text, span }: Name): Table {
    const tables = this.#visibleTables();
    return (
      findByName(tables, text) ??
      refuse('unknown-name', span, `nothing here is called ${text}`, suggest(text, namesOf(tables)))
    );
  }

  #visibleTables(): Table[] {
    return [...this.tables, ...(this.outside === undefined ? [] : this.outside.scope.#visibleTables())];
  }

  #find(reference: SyntaxOf<'column'>): ExpressionOf<'column'> | undefined {
    const { qualifier, name, span } = reference;
    const candidates = this.tables.filter(
      (table) => qualifier === undefined || foldName(table.name) === foldName(qualifier.text),
    );
    const owners = candidates.filter(({ fields }) => findByName(fields, name.text) !== undefined);
    if (owners.length > 1) {
      const hint = `say which: ${owners.map((table) => `${table.name}.${name.text}`).join(' or ')}`;
      refuse('ambiguous-name', span, `${name.text} could be in ${namesOf(owners).join(' or ')}`, hint);
    }
    const field = owners.length === 1 ? findByName(owners[0].fields, name.text) : undefined;
    if (field !== undefined) return { kind: 'column', index: field.id, type: field.type, span };
    if (this.outside === undefined || (qualifier !== undefined && candidates.length > 0)) return undefined;
    const outer = this.outside.scope.#find(reference);
    if (outer !== undefined) this.outside.used.set(outer.index, outer);
    return outer;
  }
}

function hintFor(
  name: Name,
  tables: readonly Table[],
  aliases: readonly { readonly name: string }[],
): string | undefined {
  if (findByName(aliases, name.text) !== undefined) {
    return 'a name from the SELECT list is not known yet here: repeat its expression, or test it in HAVING';
  }
  const isQuoted = name.span.end - name.span.start > name.text.length;
  const known = [...new Set(tables.flatMap(({ fields }) => namesOf(fields)))];
  const isText = known.length === 0 || (isQuoted && nearest(name.text, known) === undefined);
  return isText ? `text goes between single quotes: '${name.text}'` : suggest(name.text, known);
}
