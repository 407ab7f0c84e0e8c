/** What gateways may be called, and the topics that they talk on. */

/** Nothing in it means anything to a broker, in a topic or in a list of who may use which. */
export const GATEWAY_NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.@-]{0,63}$/u;

export function upTopic(parent: string, child: string): string {
  return `weir-tree/${parent}/up/${child}`;
}

export function downTopic(parent: string, child: string): string {
  return `weir-tree/${parent}/down/${child}`;
}

export function childIn(topic: string): string {
  return topic.slice(topic.lastIndexOf('/') + 1);
}
