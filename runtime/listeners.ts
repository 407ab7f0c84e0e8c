import { refuse } from './errors.js';

/** Keeps a host's listeners from harming the engine, by throwing in the middle of a call or by calling back into it. */
export class ListenerGuard {
  #isRunning = false;
  #failure: { readonly error: unknown } | undefined;

  /** A listener whose first error is held until the call ends, when the state is whole again. */
  guard<Told extends unknown[]>(listener: ((...told: Told) => void) | undefined): (...told: Told) => void {
    return (...told) => {
      try {
        listener?.(...told);
      } catch (error) {
        this.#failure ??= { error };
      }
    };
  }

  run<Outcome>(call: () => Outcome): Outcome {
    if (this.#isRunning) {
      refuse(
        'reentered',
        undefined,
        'the engine was called from one of its own listeners',
        'queue the call until this one returns',
      );
    }
    this.#isRunning = true;
    try {
      const outcome = call();
      if (this.#failure !== undefined) throw this.#failure.error;
      return outcome;
    } finally {
      this.#isRunning = false;
      this.#failure = undefined;
    }
  }
}
