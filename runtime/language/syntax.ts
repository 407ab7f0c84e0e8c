/** The syntax tree: what was written, with the place of each part and no meaning attached yet. */
import type { Span } from '../errors.js';
import type { ColumnType, Type, Value } from '../values.js';

export interface Name {
  readonly text: string;
  readonly span: Span;
}

export type Arithmetic = '+' | '-' | '*' | '/' | '%';
export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';
export type Operator = Arithmetic | Comparison | 'AND' | 'OR' | 'NOT' | 'NEGATE' | 'IS NULL' | 'BETWEEN' | 'IN';

export type ExpressionSyntax = { readonly span: Span } & (
  | { readonly kind: 'literal'; readonly type: Type; readonly value: Value }
  | { readonly kind: 'column'; readonly qualifier: Name | undefined; readonly name: Name }
  | { readonly kind: 'operation'; readonly operator: Operator; readonly operands: readonly ExpressionSyntax[] }
  | {
      readonly kind: 'case';
      readonly subject: ExpressionSyntax | undefined;
      readonly branches: readonly { readonly when: ExpressionSyntax; readonly value: ExpressionSyntax }[];
      readonly otherwise: ExpressionSyntax | undefined;
    }
  | { readonly kind: 'call'; readonly name: Name; readonly operands: readonly ExpressionSyntax[] | '*' }
);

export type SyntaxOf<Kind extends ExpressionSyntax['kind']> = Extract<ExpressionSyntax, { kind: Kind }>;

export type Window =
  | { readonly kind: 'unbounded' }
  | { readonly kind: 'sliding'; readonly rangeMs: number }
  | { readonly kind: 'stepped'; readonly rangeMs: number; readonly slideMs: number };

export type SelectItem =
  | { readonly kind: 'all'; readonly qualifier: Name | undefined; readonly span: Span }
  | { readonly kind: 'expression'; readonly expression: ExpressionSyntax; readonly alias: Name | undefined };

export interface From {
  readonly name: Name;
  readonly window: Window;
  readonly alias: Name | undefined;
}

export interface Select {
  readonly items: readonly SelectItem[];
  readonly from: From;
  readonly where: ExpressionSyntax | undefined;
  readonly groupBy: readonly ExpressionSyntax[];
  readonly having: ExpressionSyntax | undefined;
}

export interface ColumnDefinition {
  readonly name: Name;
  readonly type: ColumnType;
  /** `TIMESTAMP IN SECONDS`. */
  readonly inSeconds: boolean;
}

/** A clause about memory or storage. These parse, so that one queries file runs anywhere, and earn a warning. */
export interface InertClause {
  readonly keyword: string;
  readonly span: Span;
}

export interface DeclaredStream {
  readonly kind: 'declared-stream';
  readonly name: Name;
  readonly columns: readonly ColumnDefinition[];
  readonly timeBy: Name | undefined;
  readonly latenessMs: number | undefined;
  readonly inert: readonly InertClause[];
}

export interface StandingQuery {
  readonly kind: 'stream' | 'view';
  readonly name: Name;
  readonly select: Select;
  readonly inert: readonly InertClause[];
}

export type AlertRule =
  | {
      readonly kind: 'condition';
      readonly select: Select;
      readonly fire: ExpressionSyntax | undefined;
      readonly holdMs: number;
      readonly clear: ExpressionSyntax | undefined;
    }
  | {
      readonly kind: 'silence';
      readonly from: From;
      readonly where: ExpressionSyntax | undefined;
      readonly silentMs: number;
    };

export interface Alert {
  readonly kind: 'alert';
  readonly name: Name;
  readonly by: readonly Name[];
  readonly rule: AlertRule;
  readonly severity: string | undefined;
  readonly inert: readonly InertClause[];
}

export type Statement = DeclaredStream | StandingQuery | Alert;
