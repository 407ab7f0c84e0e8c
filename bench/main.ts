import { cpus } from 'node:os';
import { benchTumbling } from './tumbling.js';

console.log(`Node ${process.version} on ${cpus().length} × ${cpus()[0].model}\n`);
benchTumbling();
