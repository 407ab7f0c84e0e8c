/** The routes by which a change to one input of a join finds its partners in the others. */

import { columnsIn } from '../expressions/expression.js';
import type { PlanOf } from '../planning/plan.js';
import { HEADER_WIDTH } from '../rows.js';
import { unique } from '../unique.js';

/** A look into one input. All offsets are in the joined row, in which the inputs' columns lie side by side. */
export interface Probe {
  readonly input: number;
  readonly index: number;
  /** Where the values to look up are. */
  readonly key: readonly number[];
  /** The equalities that the index leaves to be checked, and the other conditions that can be from here on. */
  readonly equal: readonly (readonly [number, number])[];
  readonly conditions: readonly number[];
}

/** How a join's inputs are tied together. */
export class JoinShape {
  /** Where each input's columns start in the joined row. */
  readonly starts: readonly number[];
  /** For each input, its indexes, each as a list of classes: one for each different way that a neighbour is tied to it. */
  readonly #indexes: readonly (readonly (readonly number[])[])[];
  /** For each condition, the inputs that it reads. */
  readonly #reads: readonly (readonly number[])[];
  readonly #classes: PlanOf<'join'>['classes'];

  constructor({ inputs, classes, conditions }: PlanOf<'join'>) {
    this.#classes = classes;
    this.starts = inputs.map((_, input) =>
      inputs.slice(0, input).reduce((start, { names }) => start + names.length, HEADER_WIDTH),
    );
    const reached = [0];
    for (const from of reached)
      reached.push(
        ...[...inputs.keys()].filter((to) => !reached.includes(to) && this.#classesOf(to, [from]).length > 0),
      );
    const isConnected = reached.length === inputs.length;
    this.#indexes = inputs.map((_, input) => {
      const shared = inputs
        .map((_, other) => (other === input ? [] : this.#classesOf(input, [other])))
        .filter(({ length }) => length > 0);
      const indexes = unique(shared);
      return isConnected ? indexes : [...indexes, []];
    });
    const inputAt = (column: number): number =>
      this.starts.findLastIndex((start, input) => start <= HEADER_WIDTH + column && inputs[input].names.length > 0);
    this.#reads = conditions.map((condition) => columnsIn(condition).map(inputAt));
  }

  /** The columns of each of an input's indexes. The last is on none, if some route may have to visit all its rows. */
  indexColumns(input: number): number[][] {
    return this.#indexes[input].map((list) => list.map((found) => this.#classes[found][input]));
  }

  /** The columns of an input that take part in an equality, and so match nothing when they are NULL. */
  keyColumns(input: number): number[] {
    return this.#classes.map((members) => members[input]).filter((column) => column >= 0);
  }

  /** How to look into an input once those in `bound` have their rows; undefined if none of its indexes serves yet. */
  probe(input: number, bound: readonly number[]): Probe | undefined {
    const known = this.#classesOf(input, bound);
    const usable = this.#indexes[input].filter((list) => list.every((found) => known.includes(found)));
    if (usable.length === 0) return undefined;
    const chosen = usable.reduce((best, list) => (list.length > best.length ? list : best));
    const offsetIn = (owner: number, found: number): number => this.starts[owner] + this.#classes[found][owner];
    const boundOffset = (found: number): number =>
      offsetIn(bound.find((owner) => this.#classes[found][owner] >= 0) as number, found);
    const isNowDecided = (reads: readonly number[]): boolean =>
      reads.includes(input) && reads.every((read) => read === input || bound.includes(read));
    return {
      input,
      index: this.#indexes[input].indexOf(chosen),
      key: chosen.map(boundOffset),
      equal: known
        .filter((found) => !chosen.includes(found))
        .map((found) => [boundOffset(found), offsetIn(input, found)]),
      conditions: this.#reads.flatMap((reads, condition) => (isNowDecided(reads) ? condition : [])),
    };
  }

  /** Takes next whichever input is expected to give the fewest rows, but never a cross product while there is a tie. */
  route(origin: number, expectedRows: (probe: Probe) => number): Probe[] {
    const bound = [origin];
    const route: Probe[] = [];
    while (bound.length < this.starts.length) {
      const open = this.starts.flatMap((_, input) => (bound.includes(input) ? [] : (this.probe(input, bound) ?? [])));
      const tied = open.filter(({ key }) => key.length > 0);
      const next = (tied.length > 0 ? tied : open).reduce((best, probe) =>
        expectedRows(probe) < expectedRows(best) ? probe : best,
      );
      route.push(next);
      bound.push(next.input);
    }
    return route;
  }

  /** The classes that tie an input to any of some others. */
  #classesOf(input: number, others: readonly number[]): number[] {
    return this.#classes.flatMap((members, found) =>
      members[input] >= 0 && others.some((other) => members[other] >= 0) ? found : [],
    );
  }
}
