import { MightyOhmEmulator } from '../drivers/emulators/mightyohm.js';
import { Random } from './random.js';

/** The story repeats at this interval. */
const CYCLE_SECONDS = 60;
const ROOM_CELSIUS = [3.5, 4.2, 3.9];
const OPEN_DOOR = { probe: 2, from: 1, to: 14, celsius: 19 };
const FLAT_BATTERY = { probe: 3, from: 24, to: 38 };
const PASSING_SOURCE = { from: 10, to: 15, cps: 45 };
const BACKGROUND_CPS = 0.35;
/** The share of the gap to the air's temperature that a probe closes in a second. */
const PROBE_RESPONSE = 0.2;

export interface Publication {
  readonly topic: string;
  readonly payload: string;
}

/** Three cold rooms and a Geiger counter. Each minute a door is left open, a source goes by, and a probe drops out. */
export class DemoField {
  #seconds = 0;
  readonly #celsius = [...ROOM_CELSIUS];
  readonly #geiger = new MightyOhmEmulator();
  readonly #random: Random;

  constructor(seed: number) {
    this.#random = new Random(seed);
  }

  /** What the sensors send in their next second, which is at `timeMs` by their clocks. */
  second(timeMs: number): Publication[] {
    const phase = this.#seconds++ % CYCLE_SECONDS;
    const isDuring = ({ from, to }: { from: number; to: number }): boolean => phase >= from && phase < to;
    const probes = ROOM_CELSIUS.flatMap((roomCelsius, index) => {
      const probe = index + 1;
      const airCelsius = probe === OPEN_DOOR.probe && isDuring(OPEN_DOOR) ? OPEN_DOOR.celsius : roomCelsius;
      this.#celsius[index] += PROBE_RESPONSE * (airCelsius - this.#celsius[index]);
      if (probe === FLAT_BATTERY.probe && isDuring(FLAT_BATTERY)) return [];
      const temp = Number(this.#random.normal(this.#celsius[index], 0.1).toFixed(2));
      return { topic: `probes/${probe}`, payload: JSON.stringify({ temp, time: timeMs }) };
    });
    const pulses = this.#random.poisson(isDuring(PASSING_SOURCE) ? PASSING_SOURCE.cps : BACKGROUND_CPS);
    return [...probes, { topic: 'geiger/gate', payload: this.#geiger.second(pulses) }];
  }
}
