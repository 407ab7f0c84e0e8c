import { AGGREGATE_FUNCTIONS, isAggregateName } from '../aggregates/functions.js';
import { refuse } from '../errors.js';
import { constant, type Expression, operation } from '../expressions/expression.js';
import type { ExpressionSyntax, SyntaxOf } from '../language/syntax.js';
import { suggest } from '../names.js';
import type { TimeZone } from '../time-zone.js';
import type { Scope } from './scope.js';
import { arithmeticType, type Operand, requireCondition, requireNumber, unify } from './types.js';

/** Resolves the names in expressions and checks their types. */
export class ExpressionBinder {
  readonly #scope: Scope;
  readonly #zone: TimeZone | undefined;

  /** `zone` is that of times written without one. */
  constructor(scope: Scope, zone: TimeZone | undefined) {
    this.#scope = scope;
    this.#zone = zone;
  }

  bind(syntax: ExpressionSyntax): Expression {
    switch (syntax.kind) {
      case 'literal':
        return constant(syntax.value, syntax.type);
      case 'column':
        return this.#scope.resolve(syntax);
      case 'operation':
        return this.#bindOperation(syntax);
      case 'case':
        return this.#bindCase(syntax);
      case 'call':
        return this.#bindCall(syntax);
    }
  }

  /** `clause` names what needs the condition, for the error if it is none. */
  bindCondition(syntax: ExpressionSyntax, clause: string): Expression {
    return requireCondition(this.#operand(syntax), clause);
  }

  #operand(syntax: ExpressionSyntax): Operand {
    return { expression: this.bind(syntax), span: syntax.span };
  }

  #unify(parts: readonly ExpressionSyntax[]): ReturnType<typeof unify> {
    return unify(
      parts.map((part) => this.#operand(part)),
      this.#zone,
    );
  }

  #bindOperation({ operator, operands }: SyntaxOf<'operation'>): Expression {
    switch (operator) {
      case '+':
      case '-':
      case '*':
      case '/':
      case '%': {
        const [left, right] = operands.map((operand) => requireNumber(this.#operand(operand), operator));
        return operation(operator, [left, right], arithmeticType(operator, left.type, right.type));
      }
      case 'NEGATE': {
        const operand = requireNumber(this.#operand(operands[0]), '-');
        return operation(operator, [operand], operand.type === 'REAL' ? 'REAL' : 'INT');
      }
      case 'AND':
      case 'OR':
      case 'NOT': {
        const conditions = operands.map((operand) => this.bindCondition(operand, operator));
        return operation(operator, conditions, 'BOOLEAN');
      }
      default:
        return operation(operator, this.#unify(operands).expressions, 'BOOLEAN');
    }
  }

  #bindCase({ subject, branches, otherwise, span }: SyntaxOf<'case'>): Expression {
    const whens = branches.map(({ when }) => when);
    const tests = subject
      ? this.#unify([subject, ...whens]).expressions
      : whens.map((when) => this.bindCondition(when, 'WHEN'));
    const fallback = otherwise ?? { kind: 'literal', type: 'NULL', value: null, span };
    const { expressions: values, type } = this.#unify([...branches.map(({ value }) => value), fallback]);
    const head = tests.splice(0, subject ? 1 : 0);
    const pairs = tests.flatMap((test, index) => [test, values[index]]);
    return operation(subject ? 'CASE OF' : 'CASE', [...head, ...pairs, values[branches.length]], type);
  }

  #bindCall({ name: written, operands, span }: SyntaxOf<'call'>): Expression {
    const name = written.text.toUpperCase();
    if (!isAggregateName(name)) {
      const hint = suggest(name, Object.keys(AGGREGATE_FUNCTIONS));
      refuse('unknown-function', written.span, `there is no function ${written.text}`, hint);
    }
    const inner = this.#scope.aggregates;
    if ('place' in inner) refuse('misplaced-aggregate', span, `${name} cannot be used in ${inner.place}`, inner.hint);
    if (operands === '*' && name === 'COUNT') return { kind: 'aggregate', name, operands: [], type: 'INT' };
    if (operands === '*' || operands.length !== 1) {
      refuse('wrong-operands', span, `${name} takes one value`, `write ${name}(column)`);
    }
    const definition = AGGREGATE_FUNCTIONS[name];
    const operand = new ExpressionBinder(inner, this.#zone).#operand(operands[0]);
    const value = definition.takesText ? operand.expression : requireNumber(operand, name);
    return { kind: 'aggregate', name, operands: [value], type: definition.resultType(value.type) };
  }
}
