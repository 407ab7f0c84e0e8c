import { SetupLoader } from '../gateway/tree/push/loader.js';
import { printWarnings } from './queries-file.js';
import { serve } from './serve.js';

export function run(config: string): Promise<number> {
  const loader = new SetupLoader(config);
  const loaded = loader.loadInForce();
  printWarnings(loaded.setup.warnings);
  return serve(loader, loaded);
}
