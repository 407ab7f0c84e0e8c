/**
 * Lets a grammar be ordinary recursive code, and still shrink.
 *
 * What may be written next depends on what is in scope, which fast-check's combinators cannot express without losing
 * their shrinking. So the grammar asks for each choice, the answers are kept as a tree, and it is the tree that shrinks.
 * Any tree replays to a valid sentence, because a missing or impossible answer stands for the first option.
 * The grammar's part of the bargain is to list the simplest option first, and never to recurse through it.
 */
import fc from 'fast-check';

/** An arbitrary of whatever `grammar(choose)` returns. */
export function fromGrammar(grammar) {
  return new GrammarArbitrary(grammar);
}

const FIRST_OPTIONS = { rule: undefined, answer: 0, children: [] };

class Chooser {
  tree = { rule: 'root', answer: 0, children: [] };
  #random;
  #written = this.tree;
  #replayed;

  /** Takes its answers from `random` if there is one, and otherwise from `tree`. */
  constructor({ random, tree = FIRST_OPTIONS }) {
    this.#random = random;
    this.#replayed = tree;
  }

  /**
   * Runs one of the options, each a `[weight, build]`. A falsy weight rules an option out.
   * Shrinking may replace a use of a `rule` with one that is nested in it.
   */
  among(rule, ...options) {
    const weights = options.map(([weight]) => Number(weight ?? 0));
    return this.#choose(rule, weights, (answer) => options[answer][1]());
  }

  pick(values) {
    const weights = values.map(() => 1);
    return this.#choose('pick', weights, (answer) => values[answer]);
  }

  /** What `build` returns, with the given probability, or else undefined. */
  maybe(probability, build = () => true) {
    return this.#choose('maybe', [1 - probability, probability], (answer) => (answer === 0 ? undefined : build()));
  }

  /** Between `min` and `max` results of `build`. Each is optional by itself, so that any one can be shrunk away. */
  several(min, max, build) {
    const results = [];
    for (let index = 0; index < max; index++) {
      const result = this.maybe(index < min ? 1 : 0.4, () => build(results));
      if (result !== undefined) results.push(result);
    }
    return results;
  }

  #choose(rule, weights, build) {
    const [written, replayed] = [this.#written, this.#replayed];
    const recorded = replayed.children[written.children.length];
    this.#replayed = recorded?.rule === rule ? recorded : FIRST_OPTIONS;
    this.#written = { rule, answer: this.#answer(weights), children: [] };
    written.children.push(this.#written);
    const result = build(this.#written.answer);
    [this.#written, this.#replayed] = [written, replayed];
    return result;
  }

  #answer(weights) {
    if (this.#random === undefined) {
      return weights[this.#replayed.answer] > 0 ? this.#replayed.answer : weights.findIndex((weight) => weight > 0);
    }
    let left = this.#random.nextDouble() * weights.reduce((total, weight) => total + weight);
    return weights.findIndex((weight) => {
      left -= weight;
      return left < 0;
    });
  }
}

class GrammarArbitrary extends fc.Arbitrary {
  #grammar;

  constructor(grammar) {
    super();
    this.#grammar = grammar;
  }

  generate(random) {
    return this.#run({ random });
  }

  canShrinkWithoutContext() {
    return false;
  }

  shrink(_, tree) {
    // A replay can come out no simpler than the original, and shrinking has to end.
    const size = sizeOf(tree);
    return fc
      .stream(simplerTrees(tree))
      .map((simpler) => this.#run({ tree: simpler }))
      .filter(({ context }) => sizeOf(context) < size);
  }

  #run(answers) {
    const chooser = new Chooser(answers);
    return new fc.Value(this.#grammar(chooser), chooser.tree);
  }
}

function sizeOf({ answer, children }) {
  return children.reduce((size, child) => size + sizeOf(child), 1 + answer);
}

/** Trees that differ from this one in one place, the boldest cuts first. */
function* simplerTrees(tree) {
  if (tree.answer > 0) yield FIRST_OPTIONS;
  if (tree.rule !== 'maybe') yield* nestedUses(tree, tree.rule);
  for (const [index, child] of tree.children.entries()) {
    for (const simpler of simplerTrees(child)) yield { ...tree, children: tree.children.with(index, simpler) };
  }
  for (let answer = 0; answer < tree.answer; answer++) yield { ...tree, answer };
}

function* nestedUses({ children }, rule) {
  for (const child of children) {
    if (child.rule === rule) yield child;
    yield* nestedUses(child, rule);
  }
}
