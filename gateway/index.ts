/** `weir-edge/gateway`: what `weir run` does, inside a program of your own. */
import { systemClock } from '../drivers/clock.js';
import { describeProblem } from '../runtime/errors.js';
import { type LoadOptions, loadSetup } from './config/load.js';
import { Gateway } from './gateway.js';
import { type Log, textLog } from './log.js';
import { systemTransports } from './transports.js';

export interface GatewayOptions extends Pick<LoadOptions, 'devices' | 'environment'> {
  /** Left out, the log goes to standard error. */
  readonly log?: Log;
}

export type RunningGateway = Pick<Gateway, 'brokerUrl' | 'whenReady' | 'stop'>;

/** Runs the config at this path. A mistake in it, or in its queries, is thrown as a `WeirError`. */
export async function startGateway(path: string, options: GatewayOptions = {}): Promise<RunningGateway> {
  const { log = textLog(systemClock, (line) => process.stderr.write(line)) } = options;
  const setup = loadSetup(path, options);
  for (const warning of setup.warnings) log('warn', describeProblem(warning, 'warning'));
  return Gateway.start(setup, { clock: systemClock, log, transports: systemTransports(systemClock) });
}
