/** The built gateway on a folder laid out as Linux lays out a 1-Wire bus. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Ds18b20Emulator } from '../../drivers/emulators/ds18b20.ts';
import { eventually, folderWith, launchWeir, parseLines } from '../support/process.js';
import { program } from './tools.js';

const [FIRST, SECOND] = ['28-000000000001', '28-000000000002'];
const emulator = new Ds18b20Emulator();

function site() {
  const folder = folderWith({
    'q.sql': 'CREATE STREAM R (sensor TEXT, temp REAL); CREATE STREAM copy AS SELECT * FROM R',
    'weir.yaml': `queries: q.sql
http: false
inputs: [{ stream: R, device: ds18b20, settings: { root: bus, every: 20ms } }]`,
  });
  const fileOf = (probe) => {
    mkdirSync(join(folder, 'bus', probe), { recursive: true });
    return join(folder, 'bus', probe, 'w1_slave');
  };
  const show = (probe, content) => {
    writeFileSync(join(folder, 'next'), content);
    renameSync(join(folder, 'next'), fileOf(probe));
  };
  return { folder, fileOf, show };
}

function heard(gateway, readings) {
  const distinct = () => new Set(parseLines(gateway.stdout).map(({ row }) => `${row.sensor} ${row.temp}`));
  return eventually(() => expect([...distinct()]).toEqual(readings));
}

test('probes come, fail in every way and go, and only true readings get through', async () => {
  const { folder, show } = site();
  const gateway = launchWeir(['run'], folder);
  await gateway.logged(/w1-gpio[\s\S]*ready/);
  for (const stray of ['w1_bus_master1', '00-800000000000']) show(stray, emulator.measure(1));
  await gateway.logged(/no probe is on the bus/);
  show(FIRST, emulator.measure(21.5));
  await heard(gateway, [`${FIRST} 21.5`]);
  for (const [content, reason] of [
    [emulator.powerOn(), 'power-on'],
    [emulator.noAnswer(), 'checksum'],
    [emulator.shortedBus(), 'bus-fault'],
    ['', 'empty'],
    [`\xfe${emulator.measure(30).slice(0, 50)}`, 'bad-line'],
  ]) {
    show(FIRST, content);
    await gateway.logged(new RegExp(`rejected as ${reason}.*From ${FIRST}`));
  }
  show(SECOND, emulator.measure(0));
  await heard(gateway, [`${FIRST} 21.5`, `${SECOND} 0`]);
  rmSync(join(folder, 'bus', FIRST), { recursive: true });
  await gateway.logged(new RegExp(`${FIRST} has left the bus`));
  show(FIRST, emulator.measure(85));
  await heard(gateway, [`${FIRST} 21.5`, `${SECOND} 0`, `${FIRST} 85`]);
  expect(await gateway.stop()).toBe(0);
});

test('a read that hangs holds up neither the gateway nor the other probes', async (context) => {
  const { folder, fileOf, show } = site();
  execFileSync(program(context, 'mkfifo'), [fileOf(FIRST)]);
  show(SECOND, emulator.measure(2));
  const gateway = launchWeir(['run'], folder);
  await gateway.logged(new RegExp(`ready[\\s\\S]*the read of ${FIRST} has not ended`));
  await heard(gateway, [`${SECOND} 2`]);
  renameSync(fileOf(FIRST), join(folder, 'hung'));
  await writeFile(join(folder, 'hung'), emulator.measure(1));
  await heard(gateway, [`${SECOND} 2`, `${FIRST} 1`]);
  expect(await gateway.stop()).toBe(0);
});
