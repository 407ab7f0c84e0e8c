import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { refuse } from '../../runtime/errors.js';
import { readOrRefuse } from '../system-errors.js';

/** Each but the passphrase is the path of a PEM file, or that file's text. */
export interface TlsSettings {
  readonly ca?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  readonly passphrase?: string | undefined;
}

type TlsTexts = { -readonly [Name in keyof TlsSettings]?: string };

export function isPem(text: string): boolean {
  return text.includes('-----BEGIN ');
}

/**
 * Reads and checks the files, or throws a `WeirError`. Each connection calls it, so that a renewed certificate needs no
 * restart. `at` runs the step for one setting, and may give its error a place.
 */
export function readTls(
  settings: TlsSettings,
  at: (name: keyof TlsSettings, step: () => void) => void = (_, step) => step(),
): TlsTexts {
  const { passphrase } = settings;
  const texts: TlsTexts = passphrase === undefined ? {} : { passphrase };
  const read = (name: keyof TlsSettings, check: (pem: string) => void): void => {
    const written = settings[name];
    if (written === undefined) return;
    at(name, () => {
      const hint = 'give the path of a PEM file, relative to the config';
      texts[name] = isPem(written) ? written : readOrRefuse(written, (path) => readFileSync(path, 'utf8'), hint);
      check(texts[name]);
    });
  };
  read('ca', (pem) => parseCertificate('ca', pem));
  read('cert', (pem) => parseCertificate('cert', pem));
  read('key', (pem) => {
    const key = parse(
      () => createPrivateKey({ key: pem, passphrase: passphrase ?? '' }),
      'key holds no private key that can be read',
      pem.includes('ENCRYPTED') ? 'it is encrypted; give the right passphrase' : 'it must be in PEM form',
    );
    if (!parseCertificate('cert', texts.cert ?? '').checkPrivateKey(key))
      refuse('bad-tls', undefined, 'key does not belong to cert', 'give the key that the certificate was made for');
  });
  return texts;
}

function parseCertificate(name: string, pem: string): X509Certificate {
  const hint = 'it must be in PEM form, with a line -----BEGIN CERTIFICATE-----';
  return parse(() => new X509Certificate(pem), `${name} holds no certificate`, hint);
}

function parse<Parsed>(step: () => Parsed, message: string, hint: string): Parsed {
  try {
    return step();
  } catch {
    return refuse('bad-tls', undefined, message, hint);
  }
}
