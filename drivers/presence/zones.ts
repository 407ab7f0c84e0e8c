export interface Zone {
  readonly name: string;
  /** The readers that it names. All must be at work before a tag can be said to have left it. */
  readonly readers: readonly string[];
}

/** Where an antenna stands. Ranks rise in the direction `in`. */
export interface Place {
  readonly zone: Zone;
  readonly rank: number;
}

/** Finds the zone of an antenna. Each is written `reader/antenna`, `reader`, or with `*` for any reader. */
export class Zones {
  readonly #places: ReadonlyMap<string, Place> | undefined;

  /** With no `zones`, each reader is one, and its antennas rank by their numbers. */
  constructor(zones: ReadonlyMap<string, readonly string[]> | undefined) {
    const places = [...(zones ?? [])].flatMap(([name, antennas]) => {
      const zone = { name, readers: [...new Set(antennas.map((antenna) => antenna.replace(/\/[^/]*$/, '')))] };
      return antennas.map((antenna, rank) => [antenna, { zone, rank }] as const);
    });
    this.#places = zones && new Map(places);
  }

  /** One that is no longer listed is kept for the tags that have yet to leave it. */
  named(name: string): Zone {
    return [...(this.#places?.values() ?? [])].find(({ zone }) => zone.name === name)?.zone ?? { name, readers: [] };
  }

  placeOf(reader: string, antenna: string): Place | undefined {
    const places = this.#places;
    if (places === undefined) return { zone: { name: reader, readers: [] }, rank: Number(antenna) || 0 };
    return (
      places.get(`${reader}/${antenna}`) ??
      places.get(reader) ??
      places.get(`*/${antenna}`) ??
      places.get(reader === '' ? antenna : '*') ??
      places.get('*')
    );
  }
}
