import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";

import { type Loss, LostError } from "../../src/index.js";

const PATIENCE_MS = 30_000;

/** A session with this interval lapses in under two seconds, and still has room on a busy machine. */
export const BRISK = { intervalMs: 700 };

/** Waits for something to be so, and returns it. */
export async function until<T>(what: string, look: () => T | Promise<T>): Promise<NonNullable<T>> {
  const last = performance.now() + PATIENCE_MS;
  for (;;) {
    const found = await look();
    if (found) {
      return found;
    }
    assert.ok(performance.now() < last, `gave up waiting until ${what}`);
    await setTimeout(10);
  }
}

/** Returns a signal's reason once it has fired. It never looks at the signal meanwhile, since a look may abort it. */
export async function aborted(signal: AbortSignal): Promise<unknown> {
  let fired = signal.aborted;
  signal.addEventListener("abort", () => {
    fired = true;
  });
  await until("a signal aborts", () => fired);
  return signal.reason;
}

export function isLost(why: Loss): (error: unknown) => true {
  return (error) => {
    assert.ok(error instanceof LostError, `${String(error)} is no LostError`);
    assert.equal(error.why, why, error.message);
    return true;
  };
}

/** Keeps the event loop from turning. */
export function block(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
