import { bindSelect } from '../binding/bind-select.js';
import { type Problem, refuse } from '../errors.js';
import type { StreamSchema } from '../input/schema.js';
import type { From, Name, Select } from '../language/syntax.js';
import { findByName, namesOf, suggest } from '../names.js';
import type { TimeZone } from '../time-zone.js';
import type { Query } from './plan.js';
import type { Selection, Stream } from './plan-select.js';

/** What a queries file has defined so far. A statement can use only what stands above it, so there are no cycles. */
export class Catalog {
  readonly streams: StreamSchema[] = [];
  readonly queries: Query[] = [];
  readonly warnings: Problem[] = [];

  constructor(readonly zone: TimeZone | undefined) {}

  checkUnused({ text, span }: Name): void {
    if (findByName([...this.streams, ...this.queries], text) === undefined) return;
    refuse('duplicate-name', span, `the name ${text} is taken`, 'choose another: letter case makes no difference');
  }

  warn(problem: Problem): void {
    this.warnings.push(problem);
  }

  /** The stream that a FROM names, under its alias if it has one. */
  stream({ name, alias }: From): Stream {
    const stream = this.#find(name);
    return alias === undefined ? stream : { ...stream, name: alias.text };
  }

  select(select: Select): Selection {
    const from = this.stream(select.from);
    return { ...bindSelect(select, from, this.zone), from, window: select.from.window };
  }

  #find({ text, span }: Name): Stream {
    const declared = findByName(this.streams, text);
    if (declared !== undefined) {
      const { name, columns } = declared;
      const plan = { kind: 'source', stream: name, order: 'time', width: columns.length } as const;
      return { name, columns, plan, reach: { step: undefined, lookBackMs: 0 } };
    }
    const query = findByName(this.queries, text);
    if (query?.kind === 'stream') return query;
    if (query !== undefined) {
      refuse(
        'unsupported',
        span,
        `the ${query.kind} ${query.name} cannot be read by a query`,
        'a query reads a stream',
      );
    }
    const known = namesOf([...this.streams, ...this.queries.filter(({ kind }) => kind === 'stream')]);
    const hint = suggest(text, known) ?? `declare it further up: CREATE STREAM ${text} (…)`;
    return refuse('unknown-name', span, `no stream named ${text} is defined above this`, hint);
  }
}
