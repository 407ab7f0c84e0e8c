import { folderWith, launchWeir, mqttClient, weir } from './process.js';

export const SITE_QUERIES = `CREATE STREAM R (sensor INT, temp REAL) RETAIN 1 HOUR;
  CREATE TABLE Sites (sensor INT PRIMARY KEY, region TEXT, high REAL);
  CREATE STREAM copy AS SELECT * FROM R;
  CREATE ALERT hot BY sensor AS SELECT r.sensor, r.temp, s.high
    FROM R [PARTITION BY sensor ROWS 1] r JOIN Sites s ON r.sensor = s.sensor FIRE WHEN temp > high`;

export const SITES = 'sensor,region,high\n1,north,30\n2,south,40\n';

export const SITE_CONFIG = `queries: q.sql
broker: 0
http: 127.0.0.1:0
tables: { Sites: sites.csv }
inputs: [{ stream: R, mqtt: { topic: "s/{sensor}" } }]
`;

/** A folder with a gateway's files, of which any may be given in place of the usual. */
export function siteFolder(files = {}) {
  return folderWith({ 'weir.yaml': SITE_CONFIG, 'q.sql': SITE_QUERIES, 'sites.csv': SITES, ...files });
}

/** Runs the built gateway on free ports, until it is ready. */
export async function startSite(files) {
  const folder = siteFolder(files);
  const gateway = launchWeir(['run'], folder);
  await gateway.logged(/ready/);
  const [url] = /http:\S+/.exec(gateway.stderr);
  const { publish } = await mqttClient(/mqtt:\S+/.exec(gateway.stderr)[0]);
  return Object.assign(gateway, {
    folder,
    url,
    send: (sensor, temp) => publish(`s/${sensor}`, JSON.stringify({ temp })),
    query: (args, input) => weir(['query', '--url', url, ...args], folder, input),
  });
}
