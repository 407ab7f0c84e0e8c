import type { Engine } from '../../runtime/engine.js';

/** What the API may ask of a gateway: the engine's own calls, each made between two turns. */
export type Desk = Pick<Engine, 'prepare' | 'execute' | 'follow'>;
