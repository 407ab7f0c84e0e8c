import { codeOf, explain } from '../system-errors.js';

/** By the error's code, or else its message. OpenSSL's own words run to several lines, and name no remedy. */
const EXPLANATIONS: readonly (readonly [RegExp, string])[] = [
  [/^(?:4|5|134|135)$/, 'the broker refused the connection as not authorized; check username and password'],
  [/SELF_SIGNED|^UNABLE_TO_/, "the broker's certificate is not trusted; give the authority that signed it as ca"],
  [/ALTNAME_INVALID/, "the broker's certificate is for another host; write the url with the name that it has"],
  [/^CERT_(?:HAS_EXPIRED|NOT_YET_VALID)/, "the broker's certificate is not valid today; check this machine's clock"],
  [/ALERT_CERTIFICATE_REQUIRED/, 'the broker wants a client certificate; give cert and key'],
  [/ALERT_(?:UNKNOWN_CA|\w*CERTIFICATE)/, 'the broker does not accept the client certificate'],
  [/WRONG_VERSION_NUMBER|^EPROTO$|before secure TLS/, 'the TLS handshake failed; does that port speak TLS?'],
  [/^Keepalive timeout/, 'the broker has stopped answering'],
  [/^connack timeout/, 'the broker does not answer'],
  [/^Unexpected server response/, 'the server offers no WebSocket there; check the path in the url'],
];

/** Why a connection to a broker failed, in plain words and with no secrets. */
export function explainFailure(error: Error, otherwise = explain(error)): string {
  const clues = [String(codeOf(error)), error.message];
  return EXPLANATIONS.find(([pattern]) => clues.some((clue) => pattern.test(clue)))?.[1] ?? otherwise;
}
