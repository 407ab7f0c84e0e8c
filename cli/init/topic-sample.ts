import { systemClock } from '../../drivers/clock.js';
import { describeUrl } from '../../drivers/mqtt/endpoint.js';
import { openMqttInput } from '../../drivers/mqtt/input.js';
import { TopicPattern } from '../../drivers/mqtt/topics.js';
import { type Frame, sampleOf, textOfFrame } from '../../drivers/text.js';
import { SECOND_MS } from '../../runtime/time.js';
import { sampleOfJson } from './json-sample.js';
import type { Note, Sample } from './sample.js';

const MESSAGES_MAX = 100;
const BARE_VALUE = /^\s*[^\s{[,;\p{C}\uFFFD]{1,64}\s*$/u;

/** What a `+` matches tells sensors apart, so each becomes a column. */
export function withCaptures(topic: string): TopicPattern {
  let count = 0;
  return new TopicPattern(
    topic.replace(/(?<=^|\/)\+(?=\/|$)/g, () => (++count === 1 ? '{source}' : `{source${count}}`)),
  );
}

/** Listens until the time is up or enough has come. A retained message shows the shape as well as any. */
export async function sampleOfTopic(topic: TopicPattern, url: string, seconds: number, note: Note): Promise<Sample> {
  const payloads = await listen(topic, url, seconds);
  const sample = sampleOfJson(payloads, note);
  if (sample.fields.size > 0) return sample;
  const texts = payloads.map(textOfFrame);
  if (texts.every((text) => BARE_VALUE.test(text)))
    return { fields: new Map([['value', texts]]), decoding: { format: 'value' } };
  throw new Error(`the messages are neither JSON objects nor bare values. The first: ${sampleOf(payloads[0])}`);
}

async function listen(topic: TopicPattern, url: string, seconds: number): Promise<Frame[]> {
  const { filter } = topic;
  const payloads: Frame[] = [];
  let fault: string | undefined = 'it does not answer';
  let finish = (): void => {};
  const finished = new Promise<void>((resolve) => {
    finish = resolve;
  });
  const cancel = systemClock.after(seconds * SECOND_MS, finish);
  const input = openMqttInput({ endpoint: { url }, topic, qos: 0, takesRetained: true }, systemClock, {
    onStatus(status) {
      fault = status.isUp ? undefined : status.reason;
      if (status.isUp) process.stderr.write(`Listening to ${filter} for up to ${seconds} s\n`);
      else finish();
    },
    onFrame(payload) {
      if (payloads.length < MESSAGES_MAX) payloads.push(payload);
      if (payloads.length === MESSAGES_MAX) finish();
    },
    onRejected() {},
    onDuplicate() {},
    onWarning() {},
    converse: () => undefined,
    understoodCount: 0,
  });
  await finished;
  cancel();
  await input.close();
  if (payloads.length > 0) return payloads;
  if (fault !== undefined) throw new Error(`cannot listen to ${describeUrl(url)}: ${fault}`);
  throw new Error(`no message came on ${filter} in ${seconds} s; check the topic, or wait longer with --seconds`);
}
