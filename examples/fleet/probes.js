// Stands in for sensors: `node probes.js 1=4 2=6.5` prints a reading each second from sensor 1 at 4 °C, and from 2 at 6.5.
const probes = process.argv.slice(2).map((probe) => probe.split('=').map(Number));

process.stdout.on('error', () => process.exit());
setInterval(() => {
  for (const [sensor, temp] of probes) process.stdout.write(`${JSON.stringify({ sensor, temp })}\n`);
}, 1000);
