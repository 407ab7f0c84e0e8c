import type { Verdict } from './keeper.js';

/** What a child says of an offer. */
export interface Report extends Verdict {
  readonly offered: string;
  /** The digest of its queries in force, if it knows that. */
  readonly running: string | null;
}

export interface PushStatus {
  readonly inForce: { readonly digest: string; readonly path: string; readonly pushedBy: string | null };
  /** What this gateway has told its parent. */
  readonly report: Report | null;
  /** The digest that the children are offered, and what each has said of it. */
  readonly offered: string | null;
  readonly children: Readonly<Record<string, Report>>;
}

export function describePush({ inForce: { digest, path, pushedBy }, report, offered, children }: PushStatus): string[] {
  return [
    `queries in force: ${digest} in ${path}${pushedBy === null ? '' : `, pushed by ${pushedBy}`}`,
    ...(report === null || report.stance === 'running' ? [] : [`  it ${describeReport(report)}`]),
    ...(offered === null ? [] : [`queries offered: ${offered}`]),
    ...Object.entries(children).map(([child, said]) => `  ${child} ${describeReport(said)}`),
  ];
}

export function describeReport({ offered, stance, running, problem }: Report): string {
  const instead = running === null ? '' : `, and runs ${running}`;
  return {
    running: `runs the queries ${offered}`,
    wanted: `is waiting for the queries ${offered}`,
    swapping: `is starting again with the queries ${offered}`,
    refused: `has refused the queries ${offered}${instead}: ${problem}`,
    overridden: `has had its own file edited since it took the queries ${offered}${instead}`,
    declined: `has not opted in to the queries ${offered}${instead}; give its uplink acceptQueries: true`,
  }[stance];
}
