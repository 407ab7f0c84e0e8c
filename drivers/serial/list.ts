/** Finds the serial ports of this machine, without opening any: that would reset an Arduino. */
import { accessSync, constants, existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadSerialLibrary } from './native-port.js';

/** The first names the adapter itself, and the second the socket that it is in. */
const LINK_FOLDERS = ['dev/serial/by-id', 'dev/serial/by-path'];
/** From a port up to the USB device that it is part of. */
const USB_DEPTH_MAX = 3;

export interface FoundPort {
  readonly path: string;
  /** Those that stay the same when the device is plugged in again, the best first. */
  readonly stablePaths: readonly string[];
  readonly description: string;
  readonly isPermitted: boolean;
}

export async function listPorts(): Promise<FoundPort[]> {
  if (process.platform === 'linux') return listLinuxPorts('/');
  return (await loadSerialLibrary().SerialPort.list()).map(({ path, manufacturer = '' }) => {
    return { path, stablePaths: [], description: manufacturer, isPermitted: true };
  });
}

/** The library's list needs udevadm, which containers and small systems lack. */
export function listLinuxPorts(root: string): FoundPort[] {
  const links = LINK_FOLDERS.flatMap((folder) => namesIn(join(root, folder)).map((name) => join(root, folder, name)));
  // A Raspberry Pi has serial0 for whichever port is on its pins.
  for (const name of namesIn(join(root, 'dev'))) if (/^serial\d+$/.test(name)) links.push(join(root, 'dev', name));
  const terminals = join(root, 'sys/class/tty');
  return namesIn(terminals).flatMap((name) => {
    const path = join(root, 'dev', name);
    const hardware = targetOf(join(terminals, name, 'device'));
    // The kernel makes ttyS entries ahead of need, and gives type 0 to those with no chip behind them.
    if (hardware === undefined || !existsSync(path) || attributeOf(join(terminals, name), 'type') === '0') return [];
    const stablePaths = links.filter((link) => targetOf(link) === targetOf(path));
    return { path, stablePaths, description: describeUsb(hardware) ?? 'built in', isPermitted: isPermitted(path) };
  });
}

function describeUsb(hardware: string): string | undefined {
  for (let folder = hardware, depth = 0; depth < USB_DEPTH_MAX; folder = dirname(folder), depth++) {
    const [vendorId, productId, ...names] = ['idVendor', 'idProduct', 'manufacturer', 'product'].map((name) =>
      attributeOf(folder, name),
    );
    if (vendorId !== undefined) return [...names.filter(Boolean), `(USB ${vendorId}:${productId})`].join(' ');
  }
  return undefined;
}

/** A device may be unplugged at any moment, so whatever cannot be read is taken to be absent. */
function ifThere<Outcome>(read: () => Outcome): Outcome | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function namesIn(folder: string): string[] {
  return ifThere(() => readdirSync(folder))?.sort(new Intl.Collator('en', { numeric: true }).compare) ?? [];
}

function targetOf(link: string): string | undefined {
  return ifThere(() => realpathSync(link));
}

function attributeOf(folder: string, name: string): string | undefined {
  return ifThere(() => readFileSync(join(folder, name), 'utf8').trim());
}

function isPermitted(path: string): boolean {
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
