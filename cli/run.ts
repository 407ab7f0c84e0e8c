import { loadSetup } from '../gateway/config/load.js';
import { printWarnings } from './queries-file.js';
import { serve } from './serve.js';

export function run(config: string): Promise<number> {
  const setup = loadSetup(config);
  printWarnings(setup.warnings);
  return serve(setup);
}
