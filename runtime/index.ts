/** The `weir-edge` library: the engine alone, with no I/O. */
export { Engine, type EngineOptions, type StoppedQuery } from './engine.js';
export { describeProblem, locate, type Problem, type Span, WeirError } from './errors.js';
export { Batch, type Rejection } from './input/batch.js';
export type { StreamColumn, StreamSchema } from './input/schema.js';
export type { StreamCounts, Untimely } from './input/source.js';
export type { ClockReading } from './input/watermark.js';
export { type CompileOptions, compile, type Program } from './planning/compile.js';
export type { Result } from './results.js';
export type { Column, ColumnType, Row, Value } from './values.js';
