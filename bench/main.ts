import { cpus } from 'node:os';
import { benchReordering } from './reordering.js';
import { benchSharing } from './sharing.js';
import { benchTumbling } from './tumbling.js';
import { benchWindowSize } from './window-size.js';

const BENCHES = {
  tumbling: benchTumbling,
  'window-size': benchWindowSize,
  sharing: benchSharing,
  reordering: benchReordering,
};

const wanted = process.argv.slice(2);
console.log(`Node ${process.version} on ${cpus().length} × ${cpus()[0].model}`);
for (const [name, bench] of Object.entries(BENCHES)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  console.log();
  bench();
}
