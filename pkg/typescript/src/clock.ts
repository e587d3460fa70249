/** Less than this between the two clocks is drift, and no suspend. */
const MIN_JUMP_MS = 100;
/** Timers stand still during a suspend and overflow after 24 days, so none is set for longer than this. */
const MAX_TIMER_MS = 250;

let lastOffset = Date.now() - performance.now();
let suspended = 0;

/**
 * Returns milliseconds on a clock that never goes back and runs on during a suspend. Only the wall clock shows a
 * suspend, so a step forward of that counts as one.
 */
export function now(): number {
  const monotonic = performance.now();
  const offset = Date.now() - monotonic;
  if (offset - lastOffset > MIN_JUMP_MS) {
    suspended += offset - lastOffset;
  }
  lastOffset = offset;
  return monotonic + suspended;
}

/** A call that is yet to be made. Disposing of it calls it off. */
export class Timer implements Disposable {
  #timeout: NodeJS.Timeout | undefined;

  /** Calls `action` once {@link now} reaches `time`, which may be Infinity. It never calls it at once. */
  constructor(time: number, action: () => void) {
    this.#set(time, action);
  }

  #set(time: number, action: () => void): void {
    const delay = Math.min(Math.max(Math.ceil(time - now()), 0), MAX_TIMER_MS);
    this.#timeout = setTimeout(() => {
      if (now() < time) {
        this.#set(time, action);
      } else {
        action();
      }
    }, delay);
  }

  cancel(): void {
    clearTimeout(this.#timeout);
  }

  [Symbol.dispose](): void {
    this.cancel();
  }
}

/** Yields delays that grow from 10 ms to at most `limitMs`, with jitter and without end. */
export function* backoff(limitMs: number): Generator<number, never> {
  for (let delay = 10; ; delay = Math.min(delay * 2, limitMs)) {
    yield delay * (1 - Math.random() * 0.4);
  }
}
