import { connectAsync } from 'mqtt';
import { SetupLoader } from '../gateway/tree/push/loader.js';
import { assert, refuse } from '../runtime/errors.js';
import { SECOND_MS } from '../runtime/time.js';
import { DemoField } from '../sim/demo-field.js';
import { serve } from './serve.js';

const QUERIES = `CREATE STREAM Probes (probe INT, temp REAL, time TIMESTAMP) TIME BY time LATENESS 1 SECOND;
CREATE STREAM Geiger (station TEXT, cps INT, usvh REAL);

CREATE STREAM summary AS
  SELECT probe, COUNT(*) AS readings, AVG(temp) AS mean, MAX(temp) AS high
  FROM Probes [RANGE 5 SECONDS SLIDE 5 SECONDS] GROUP BY probe;
CREATE STREAM dose AS
  SELECT station, SUM(cps) AS counts, MAX(usvh) AS usvh
  FROM Geiger [RANGE 5 SECONDS SLIDE 5 SECONDS] GROUP BY station;

CREATE ALERT warm BY probe AS
  SELECT probe, AVG(temp) AS mean FROM Probes [RANGE 3 SECONDS] GROUP BY probe
  FIRE WHEN mean > 8 FOR 2 SECONDS CLEAR WHEN mean < 6;
CREATE ALERT radiation BY station AS
  SELECT station, cps FROM Geiger FIRE WHEN cps > 15 CLEAR WHEN cps < 5 SEVERITY critical;
CREATE ALERT quiet BY probe ON Probes SILENT FOR 5 SECONDS;
`;

const CONFIG = `name: demo
queries: queries.sql
data: false
broker: 127.0.0.1:0
http: false
inputs:
  - { stream: Probes, mqtt: { topic: "probes/{probe}" } }
  - { stream: Geiger, mqtt: { topic: "geiger/{station}" }, device: mightyohm }
outputs:
  - { terminal: true, format: table }
`;

const INTRODUCTION = `Three simulated cold-room probes and a Geiger counter publish over MQTT to a gateway that runs:

${QUERIES.replace(/^(?=.)/gm, '    ')}
Each minute a door is left open, a radioactive source goes by, and a probe drops out.
`;

export function demo(options: { seconds?: string }): Promise<number> {
  const seconds = options.seconds === undefined ? Infinity : Number(options.seconds);
  if (!(seconds > 0))
    refuse('bad-option', undefined, `--seconds cannot be ${options.seconds}`, 'give a number above 0');
  const loader = new SetupLoader('demo.yaml', { readFile: (path) => (path === 'demo.yaml' ? CONFIG : QUERIES) });
  process.stderr.write(`${INTRODUCTION}${seconds === Infinity ? 'Ctrl-C stops it.\n' : ''}\n`);

  return serve(loader, loader.loadInForce(), async ({ brokerUrl }, stop) => {
    assert(brokerUrl !== undefined, 'the demo starts its own broker');
    const sensors = await connectAsync(brokerUrl, { writeCache: false });
    const field = new DemoField(1);
    let elapsed = 0;
    const sendSecond = (): void => {
      if (elapsed++ >= seconds) stop(`${seconds} seconds have passed`);
      else for (const { topic, payload } of field.second(Date.now())) sensors.publish(topic, payload);
    };
    const timer = setInterval(sendSecond, SECOND_MS);
    sendSecond();
    return {
      close() {
        clearInterval(timer);
        return sensors.endAsync();
      },
    };
  });
}
