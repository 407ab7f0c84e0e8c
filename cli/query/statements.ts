/** What can hide a semicolon, and the semicolon. A quote cannot span lines, but a comment may. */
const MARKS = /'[^'\n]*'?|"[^"\n]*"?|`[^`\n]*`?|--.*|\/\*[\s\S]*?(?:\*\/|$)|;/g;

function isBlank(sql: string): boolean {
  return sql.replace(/--.*|\/\*[\s\S]*?\*\//g, '').trim() === '';
}

/** Cuts typed text into whole statements, and the start of one that has yet to end. Comments alone are neither. */
export function splitStatements(text: string): { statements: string[]; rest: string } {
  const statements: string[] = [];
  let start = 0;
  for (const { 0: mark, index } of text.matchAll(MARKS)) {
    if (mark !== ';') continue;
    statements.push(text.slice(start, index).trim());
    start = index + 1;
  }
  const rest = text.slice(start);
  return { statements: statements.filter((sql) => !isBlank(sql)), rest: isBlank(rest) ? '' : rest };
}
