import { refuse, textOf } from '../errors.js';
import { canonical, type Expression, type ExpressionOf, rewrite } from '../expressions/expression.js';
import { type Definition, type Field, type Fields, refer } from './bound.js';

/** Restates the expressions of a grouped SELECT in terms of its keys and aggregates, and gathers those aggregates. */
export class Regrouper {
  readonly keys: Definition[] = [];
  readonly aggregates: Definition<ExpressionOf<'aggregate'>>[] = [];
  /** By the canonical form of a key or an aggregate. */
  readonly #known = new Map<string, Field>();
  readonly #fields: Fields;
  readonly #isSteady: (id: number) => boolean;

  /** `isSteady` tells the columns that are the same for all rows, and so need be no key. */
  constructor(keys: readonly Expression[], fields: Fields, isSteady: (id: number) => boolean) {
    this.#fields = fields;
    this.#isSteady = isSteady;
    for (const expression of keys) {
      if (this.#known.has(canonical(expression))) continue;
      const field = expression.kind === 'column' ? fields.get(expression.index) : fields.add('key', expression.type);
      this.#known.set(canonical(expression), field);
      this.keys.push({ field, expression });
    }
  }

  restate(expression: Expression): Expression {
    return rewrite(expression, (part) => {
      const known = this.#known.get(canonical(part));
      if (known !== undefined) return refer(known);
      if (part.kind === 'aggregate') return refer(this.#addAggregate(part));
      if (part.kind !== 'column' || this.#isSteady(part.index)) return undefined;
      const { name } = this.#fields.get(part.index);
      const hint = `add it to GROUP BY, or aggregate it: MAX(${name})`;
      return refuse('not-grouped', part.span, `${name} has no single value for a group`, hint);
    });
  }

  #addAggregate(expression: ExpressionOf<'aggregate'>): Field {
    const field = this.#fields.add(expression.span ? textOf(expression.span) : expression.name, expression.type);
    this.#known.set(canonical(expression), field);
    this.aggregates.push({ field, expression });
    return field;
  }
}
