import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { findBreaches, LAYERS } from './import-rules.js';

const paths = Object.keys(LAYERS)
  .filter((folder) => existsSync(folder))
  .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => `${folder}/${name}`))
  .filter((path) => path.endsWith('.ts'))
  .map((path) => path.replaceAll('\\', '/'));
const breaches = findBreaches(new Map(paths.map((path) => [path, readFileSync(path, 'utf8')])));

for (const breach of breaches) console.error(breach);
console.log(`Imports: ${paths.length} files, ${breaches.length} breaches`);
process.exitCode = breaches.length > 0 || paths.length === 0 ? 1 : 0;
