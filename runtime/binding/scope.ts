import { refuse } from '../errors.js';
import type { Expression } from '../expressions/expression.js';
import type { Name, SyntaxOf } from '../language/syntax.js';
import { findByName, foldName, indexOfName, namesOf, nearest, suggest } from '../names.js';
import type { Column } from '../values.js';

/** What the names in an expression mean at one place in a query. */
export interface Scope {
  resolve(reference: SyntaxOf<'column'>): Expression;
  /** The scope of an aggregate's operand or, where no aggregate may stand, the reason and the way out. */
  readonly aggregates: Scope | AggregateBan;
}

export interface AggregateBan {
  readonly place: string;
  readonly hint: string;
}

/** Rows that an expression can refer to. */
export interface Table {
  readonly name: string;
  readonly columns: readonly Column[];
}

export function checkQualifier(table: Table, qualifier: Name | undefined): void {
  if (qualifier === undefined || foldName(qualifier.text) === foldName(table.name)) return;
  refuse('unknown-name', qualifier.span, `nothing here is called ${qualifier.text}`, `did you mean ${table.name}?`);
}

/** The columns of a table. `aliases` are the names in the SELECT list, which serve only to explain a mistake. */
export function tableScope(table: Table, aggregates: Scope | AggregateBan, aliases: readonly Column[] = []): Scope {
  return {
    aggregates,
    resolve({ qualifier, name, span }) {
      checkQualifier(table, qualifier);
      const index = indexOfName(table.columns, name.text);
      if (index >= 0) return { kind: 'column', index, type: table.columns[index].type, span };
      return refuse(
        'unknown-column',
        name.span,
        `${table.name} has no column ${name.text}`,
        hintFor(name, table, aliases),
      );
    },
  };
}

function hintFor(name: Name, table: Table, aliases: readonly Column[]): string | undefined {
  if (findByName(aliases, name.text) !== undefined) {
    return 'a name from the SELECT list is not known yet here: repeat its expression, or test it in HAVING';
  }
  const isQuoted = name.span.end - name.span.start > name.text.length;
  const known = namesOf(table.columns);
  if (isQuoted && nearest(name.text, known) === undefined) return `text goes between single quotes: '${name.text}'`;
  return suggest(name.text, known);
}
