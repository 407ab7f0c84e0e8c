import type { Decoder, Remarks } from '../../formats/decoder.js';
import { type Answer, fits, type Request, rejectException, type Span, scanBus } from './frames.js';
import type { RegisterMap, Values } from './registers.js';
import type { Group } from './settings.js';

/**
 * Reads a recording of a bus, with or without its requests. A reply does not say which registers it holds, so with no
 * request before it, it is read only if one span of the map alone has its function and length.
 *
 * Replies make up one reading until it has every field, a field comes again, or another address speaks.
 */
export function createCaptureDecoder(
  groups: readonly Group[],
  remarks: Remarks,
  report: (address: number, values: Values) => void,
): Decoder {
  let request: Request | undefined;
  let open: { readonly address: number; readonly values: Values } | undefined;

  const close = (): void => {
    if (open !== undefined) report(open.address, open.values);
    open = undefined;
  };

  const gather = (address: number, map: RegisterMap, values: Values): void => {
    const held = open?.values ?? {};
    if (open?.address !== address || Object.keys(values).some((name) => Object.hasOwn(held, name))) close();
    open = { address, values: { ...open?.values, ...values } };
    if (Object.keys(open.values).length === map.points.length) close();
  };

  const takeReply = (reply: Answer, asked: Span | undefined, frame: Uint8Array): void => {
    const { address, data } = reply;
    const { map } = groups.find(({ addresses }) => addresses?.includes(address)) ?? groups.find(isForAny) ?? {};
    const spans = asked ? [asked] : (map?.spans.filter((span) => fits(reply, span)) ?? []);
    if (map !== undefined && spans.length !== 1) {
      const detail = `nothing says which registers a reply from address ${address} holds; record the requests too`;
      remarks.reject({ reason: 'stray-reply', detail }, frame);
      return;
    }
    const values = map?.read(spans[0], data) ?? {};
    if (map === undefined || Object.keys(values).length === 0) remarks.idle();
    else gather(address, map, values);
  };

  const expected = groups.flatMap(({ map }) => map.spans);
  const scanner = scanBus(expected, remarks, (message, frame) => {
    const previous = request;
    request = message.kind === 'request' ? message : undefined;
    if (message.kind === 'request') return;
    const asked = previous?.address === message.address && fits(message, previous) ? previous : undefined;
    if (message.kind === 'exception') remarks.reject(rejectException(message, asked), frame);
    else takeReply(message, asked, frame);
  });

  return {
    decode: (chunk) => scanner.decode(chunk),
    end() {
      scanner.end();
      close();
      request = undefined;
    },
  };
}

function isForAny({ addresses }: Group): boolean {
  return addresses === undefined;
}
