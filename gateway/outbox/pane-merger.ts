import { findByName } from '../../runtime/names.js';
import { Combiner } from '../../runtime/partials/combiner.js';
import type { Pane } from '../../runtime/partials/pane.js';
import { steppedShapeOf } from '../../runtime/partials/shape.js';
import type { Program } from '../../runtime/planning/compile.js';
import type { Result } from '../../runtime/results.js';
import { worseCoverage } from '../../runtime/tree/window-state.js';
import { lineOf, paneOf, resultOf } from './entries.js';

/** Merges lines that have panes, by the program as it is now. It is for one job of work, as a `Combiner` is. */
export class PaneMerger {
  readonly #combiners = new Map<string, Combiner | undefined>();
  readonly #program: Program;

  constructor(program: Program) {
    this.#program = program;
  }

  /**
   * Lines with the same `group` can merge, and those that also have the same `stretch` end within one aligned run of so many
   * steps. Undefined for a line whose query has been changed or dropped since.
   */
  placeOf(line: string, stepCount: number): { group: string; stretch: number } | undefined {
    const [{ query }, { plan, key, overflow, end }] = [resultOf(line), paneOf(line)];
    const panes = this.#combinerOf(query)?.shape.panes;
    if (panes?.fingerprint !== plan) return undefined;
    return {
      group: JSON.stringify([query, key, overflow]),
      stretch: Math.ceil(end / (stepCount * panes.steps.slideMs)),
    };
  }

  /** Takes the lines of one group in order. They come back as they are if they will not merge after all. */
  merge(lines: readonly string[]): readonly string[] {
    if (lines.length === 1) return lines;
    const results = lines.map(resultOf);
    const combiner = this.#combinerOf(results[0].query);
    const merged = combiner?.merge(lines.map(paneOf));
    if (combiner === undefined || merged === undefined) return lines;
    const isPartial = merged.hasHoles || results.some(({ partial }) => partial);
    const coverages = results.flatMap(({ coverage }) => coverage ?? []);
    const marks: Partial<Result> = {
      ...(isPartial && { partial: true }),
      ...(coverages.length > 0 && { coverage: coverages.reduce(worseCoverage) }),
    };
    return [lineOf({ ...combiner.resultOf(merged.pane), ...marks }, merged.pane)];
  }

  /** The same pane, with synopses in place of long lists of values. */
  condense({ query }: Result, pane: Pane): Pane {
    return this.#combinerOf(query)?.merge([pane])?.pane ?? pane;
  }

  #combinerOf(name: string): Combiner | undefined {
    if (!this.#combiners.has(name)) {
      const query = findByName(this.#program.queries, name);
      const shape = query && steppedShapeOf(query);
      this.#combiners.set(name, query && shape && new Combiner(query, shape, this.#program.catalog.functions));
    }
    return this.#combiners.get(name);
  }
}
