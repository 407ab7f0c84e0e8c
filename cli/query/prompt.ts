import { createInterface } from 'node:readline';
import { BODY_BYTES_MAX } from '../../gateway/api/protocol.js';
import { refuse } from '../../runtime/errors.js';
import { EXIT_OK, reportError } from '../exit.js';
import { splitStatements } from './statements.js';

/**
 * Runs statements from standard input, each as its `;` comes. An error does not end it, but a script that is piped in
 * exits with the status of its last one.
 */
export async function prompt(run: (sql: string) => Promise<void>): Promise<number> {
  const isTyped = process.stdin.isTTY === true;
  // Standard output is kept for results.
  const lines = createInterface({ input: process.stdin, output: isTyped ? process.stderr : undefined });
  let pending = '';
  let status = EXIT_OK;
  let isOpen = true;
  const invite = (): void => {
    if (!isTyped || !isOpen) return;
    lines.setPrompt(pending === '' ? 'weir> ' : '  ... ');
    lines.prompt();
  };
  const attempt = (sql: string): Promise<void> =>
    run(sql).catch((error) => {
      status = reportError(error);
    });
  lines.on('close', () => {
    isOpen = false;
  });
  lines.on('SIGINT', () => {
    if (pending === '' && lines.line === '') return lines.close();
    pending = '';
    lines.write('', { ctrl: true, name: 'e' });
    lines.write('', { ctrl: true, name: 'u' });
    invite();
  });

  if (isTyped) process.stderr.write('End each statement with ; and leave with Ctrl-D.\n');
  invite();
  try {
    for await (const line of lines) {
      const { statements, rest } = splitStatements(`${pending}${line}\n`);
      pending = rest;
      for (const sql of statements) await attempt(sql);
      // There is no telling where the next statement starts, and a piece of this one must not be run.
      if (pending.length > BODY_BYTES_MAX)
        refuse('too-large', undefined, `no ; came in ${BODY_BYTES_MAX} characters`, 'end each statement with one');
      invite();
    }
  } finally {
    lines.close();
  }
  if (isTyped) process.stderr.write('\n');
  else if (pending !== '') await attempt(pending.trim());
  return isTyped ? EXIT_OK : status;
}
