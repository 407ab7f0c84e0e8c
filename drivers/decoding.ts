/** All that an input says about turning frames into rows, after checking. A gateway and a replay use it alike. */
import type { StreamSchema } from '../runtime/input/schema.js';
import { type ColumnSource, columnSources } from './column-sources.js';
import type { AnyDevice } from './devices/device.js';
import type { Format, Framing } from './formats/decoder.js';
import { FORMATS, type FormatEntry, type FormatName } from './formats/index.js';
import type { TopicPattern } from './mqtt/topics.js';
import type { PresenceSettings } from './presence/settings.js';

/** A format or a device, with its settings, not yet loaded. */
export interface ChosenFormat {
  readonly name: string;
  readonly framing: Framing;
  /** The input names none, so this is only the default. */
  readonly isImplied?: boolean;
  readonly device?: AnyDevice;
  /** The names of the device's fields, under these settings. */
  readonly offers?: readonly string[];
  /** The topic filter to use if the input names none. */
  readonly topic?: string | undefined;
  readonly clock?: FormatEntry['clock'];
  readonly takesCbor?: boolean | undefined;
  load(): Promise<Format>;
}

export interface Columns {
  /** Or a table. */
  readonly stream: StreamSchema;
  /** One for each column. */
  readonly sources: readonly ColumnSource[];
}

export interface PresenceSetup {
  readonly settings: PresenceSettings;
  /** What the decoder gives, which then becomes the events that fill the stream. */
  readonly reads: Columns;
  /** The field that holds the time of a recorded read, if the input names one. */
  readonly timeField: string | undefined;
}

export interface Decoding extends Columns {
  /** Left out, a file's name or first lines decide. */
  readonly format?: ChosenFormat | undefined;
  readonly topic?: TopicPattern | undefined;
  readonly presence?: PresenceSetup | undefined;
}

export function chooseFormat(name: FormatName, settings: unknown = FORMATS[name].settings?.parse({})): ChosenFormat {
  const { framing, topic, clock, takesCbor, load } = FORMATS[name];
  return {
    name,
    framing,
    topic,
    clock,
    takesCbor,
    load: async () => ({ framing, createDecoder: await load(settings) }),
  };
}

/** Each column from the field of its own name. */
export function plainDecoding(stream: StreamSchema): Decoding {
  return { stream, sources: columnSources(stream, {}) };
}

/** For a file that has no topics: the columns that they would have filled come from fields. */
export function withoutCaptures(decoding: Decoding): Decoding {
  const fromFields = ({ stream, sources }: Columns, isOptional: boolean): Columns => ({
    stream,
    sources: sources.map((source, index) =>
      source.kind === 'capture' ? { kind: 'field', name: stream.columns[index].name, isOptional } : source,
    ),
  });
  const { presence } = decoding;
  return {
    ...decoding,
    ...fromFields(decoding, false),
    presence: presence && { ...presence, reads: fromFields(presence.reads, true) },
  };
}
