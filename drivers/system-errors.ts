import { messageOf, refuse } from '../runtime/errors.js';

const EXPLANATIONS: Readonly<Record<string, string>> = {
  EACCES: 'permission denied',
  EADDRINUSE: 'another program is listening there',
  EADDRNOTAVAIL: 'this machine has no such address',
  EAI_AGAIN: 'the host name could not be looked up',
  ECONNREFUSED: 'nothing is listening there',
  ECONNRESET: 'the other end dropped the connection',
  EHOSTUNREACH: 'there is no route to the host',
  EISDIR: 'it is a folder',
  ENETUNREACH: 'the network is unreachable',
  ENOENT: 'there is no such file',
  ENOSPC: 'the disk is full',
  ENOTFOUND: 'the host name is unknown',
  EROFS: 'the disk is read-only',
  ETIMEDOUT: 'the other end does not answer',
};

export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

/** An operating system's error in plain words. */
export function explain(error: unknown): string {
  return EXPLANATIONS[String(codeOf(error))] ?? messageOf(error);
}

/** Says what failed, and why in plain words. */
export async function orExplain<Outcome>(work: Promise<Outcome>, failure: string): Promise<Outcome> {
  try {
    return await work;
  } catch (error) {
    throw new Error(`${failure}: ${explain(error)}`, { cause: error });
  }
}

/** For a file that the user named: failing to read it is their mistake to mend. */
export function readOrRefuse<Content>(path: string, read: (path: string) => Content, hint: string): Content {
  try {
    return read(path);
  } catch (error) {
    return refuse('unreadable', undefined, `cannot read ${path}: ${explain(error)}`, hint);
  }
}
