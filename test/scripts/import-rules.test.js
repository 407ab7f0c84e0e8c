import { expect, test } from 'vitest';
import { findBreaches } from '../../scripts/import-rules.ts';

test.each([
  [{ 'cli/a.ts': "import { b } from '../runtime/b.js';\nimport fs from 'node:fs';", 'runtime/b.ts': '' }, []],
  [{ 'drivers/a.ts': "import type {\n  B,\n} from '../gateway/b.js';" }, ['may not import']],
  [{ 'cli/a.ts': "await import('../nodes/b.js')" }, ['may not import']],
  [{ 'runtime/a.ts': "import fs from 'node:fs';" }, ['node:fs']],
  [{ 'runtime/a.ts': 'const now = Date.now();' }, ['Date.now']],
  [{ 'sim/a.ts': "export { b } from './b.js';", 'sim/b.ts': "import './a.js';" }, ['circle']],
])('%j', (files, breaches) => {
  expect(findBreaches(new Map(Object.entries(files)))).toEqual(breaches.map((text) => expect.stringContaining(text)));
});
