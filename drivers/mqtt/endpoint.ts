export interface MqttEndpoint {
  readonly url: string;
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  /** Set where the broker is known not to speak MQTT 5, which saves asking it. */
  readonly isVersion3?: boolean;
}

/** A broker's address without its credentials, fit for a log. */
export function describeUrl(url: string): string {
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`;
}
