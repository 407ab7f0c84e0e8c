import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { listen } from '../../drivers/address.ts';

const PUBACK = 0x40;
const WRONG_VERSION = Buffer.from([0x20, 2, 0, 1]);

/**
 * Stands before a broker on this machine. With `isVersion3` it turns MQTT 5 away as an old broker would. While `losesAcks`
 * is set no PUBACK gets through, and while `isCut` no connection does.
 */
export async function startRelay(port, { isVersion3 = false } = {}) {
  const sockets = new Set();
  const relay = { losesAcks: false, isCut: false, lostCount: 0 };
  relay.hangUp = () => {
    for (const socket of sockets) socket.destroy();
  };
  const server = createServer({ noDelay: true }, (near) => {
    sockets.add(near.on('error', () => {}).on('close', () => sockets.delete(near)));
    if (relay.isCut) return near.destroy();
    near.once('data', (hello) => {
      if (isVersion3 && hello[hello.indexOf('MQTT') + 4] === 5) return near.end(WRONG_VERSION);
      const far = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {});
      far.on('close', () => near.destroy()).pipe(near);
      far.write(hello);
      near.on('close', () => far.end().resume());
      near.on('data', (bytes) => {
        let at = 0;
        for (; relay.losesAcks && bytes[at] === PUBACK; at += 4) relay.lostCount++;
        far.write(bytes.subarray(at));
      });
    });
  });
  onTestFinished(() => {
    server.close();
    relay.hangUp();
  });
  return Object.assign(relay, { url: `mqtt://${await listen(server, { host: '127.0.0.1', port: 0 })}` });
}
