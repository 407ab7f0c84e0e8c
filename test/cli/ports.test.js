import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { printPorts } from '../../cli/ports.ts';
import { listLinuxPorts } from '../../drivers/serial/list.ts';
import { folderWith } from '../support/process.js';

const USB = 'sys/devices/usb1/1-1';
const FILES = {
  [`${USB}/idVendor`]: '0403\n',
  [`${USB}/idProduct`]: '6001\n',
  [`${USB}/manufacturer`]: 'FTDI\n',
  [`${USB}/product`]: 'FT232R\x1b[2J\n',
  [`${USB}/1-1:1.0/ttyUSB0/port_number`]: '0\n',
  'sys/class/tty/tty1/dev': '4:1\n',
  'sys/class/tty/ttyS1/type': '0\n',
  'sys/class/tty/ttyS1/device/uevent': '',
  'sys/class/tty/ttyAMA0/type': '32\n',
  'sys/class/tty/ttyAMA0/device/uevent': '',
  ...Object.fromEntries(['tty1', 'ttyS1', 'ttyAMA0', 'ttyUSB0'].map((name) => [`dev/${name}`, ''])),
};
const LINKS = {
  'sys/class/tty/ttyUSB0/device': `${USB}/1-1:1.0/ttyUSB0`,
  'dev/serial/by-id/usb-FTDI-port0': 'dev/ttyUSB0',
  'dev/serial/by-id/usb-unplugged': 'dev/ttyUSB1',
  'dev/serial/by-path/usb-0:1:1.0': 'dev/ttyUSB0',
  'dev/serial0': 'dev/ttyAMA0',
};

function print(found) {
  const [stdout, stderr] = [[], []].map((texts) => ({ texts, write: (text) => texts.push(text) }));
  return [printPorts(found, { stdout, stderr }), stdout.texts.join(''), stderr.texts.join('')];
}

test('ports are listed with their stable paths, and consoles and absent chips are not', () => {
  const root = folderWith();
  for (const path of Object.keys({ ...FILES, ...LINKS })) mkdirSync(dirname(join(root, path)), { recursive: true });
  for (const [path, text] of Object.entries(FILES)) writeFileSync(join(root, path), text);
  for (const [path, target] of Object.entries(LINKS)) symlinkSync(join(root, target), join(root, path));
  expect(print(listLinuxPorts(root))[1].replaceAll(root, '')).toBe(`/dev/ttyAMA0  built in
  stable path: /dev/serial0
/dev/ttyUSB0  FTDI FT232R\\u001b[2J (USB 0403:6001)
  stable path: /dev/serial/by-id/usb-FTDI-port0
  stable path: /dev/serial/by-path/usb-0:1:1.0
`);
});

test('a port that this user may not open names the group', () => {
  expect(print([{ path: '/dev/ttyUSB0', stablePaths: [], description: '', isPermitted: false }])[1]).toMatch(/dialout/);
});

test('having no ports is no failure', () => {
  expect(print(listLinuxPorts(folderWith()))).toEqual([0, '', expect.stringContaining('No serial ports')]);
});
