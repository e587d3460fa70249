import { now, Timer } from "./clock.js";

/** What every call that waits takes. */
export interface CallOptions {
  /** Stops the waiting: the call rejects with the signal's reason. A change may have been made all the same. */
  signal?: AbortSignal | undefined;
}

/** Each signal gets one listener for all of ours, since Node warns of a leak when eleven calls share a signal. */
const listeners = new WeakMap<EventTarget, Set<() => void>>();

const NO_LINK: Disposable = { [Symbol.dispose]: ignore };

function callListeners(this: AbortSignal): void {
  for (const listener of listeners.get(this) ?? []) {
    listener();
  }
}

/** Calls `listener` when the signal aborts, or now if it has, until the result is disposed of. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): Disposable {
  if (!signal) {
    return NO_LINK;
  }
  if (signal.aborted) {
    listener();
    return NO_LINK;
  }
  const all = listeners.get(signal) ?? new Set();
  listeners.set(signal, all.add(listener));
  signal.addEventListener("abort", callListeners);
  return {
    [Symbol.dispose]: () => {
      all.delete(listener);
      if (all.size === 0) {
        signal.removeEventListener("abort", callListeners);
      }
    },
  };
}

/** A signal that also aborts with any of its parents. Unlike AbortSignal.any on Node 20, it leaves nothing in them. */
export class Scope implements Disposable {
  readonly #controller = new AbortController();
  readonly #links: Disposable[] = [];
  readonly signal: AbortSignal = this.#controller.signal;

  constructor(...parents: (AbortSignal | undefined)[]) {
    for (const parent of parents) {
      this.whenAborts(parent, () => {
        this.abort(parent?.reason);
      });
    }
  }

  /** Calls `listener` if another signal aborts before this one does. */
  whenAborts(other: AbortSignal | undefined, listener: () => void): void {
    this.own(onAbort(other, listener));
  }

  /** Calls `action` at a time, unless the signal aborts first. */
  at(time: number, action: () => void): void {
    this.own(new Timer(time, action));
  }

  /** Disposes of something when the signal aborts, or the scope is disposed of. */
  own(link: Disposable): void {
    this.#links.push(link);
    if (this.signal.aborted) {
      this[Symbol.dispose]();
    }
  }

  abort(reason: unknown): void {
    this[Symbol.dispose]();
    this.#controller.abort(reason);
  }

  [Symbol.dispose](): void {
    for (const link of this.#links.splice(0)) {
      link[Symbol.dispose]();
    }
  }
}

/** Returns a scope that aborts some time after `signal` does, for recording what has already happened. */
export function linger(signal: AbortSignal | undefined, ms: number): Scope {
  const scope = new Scope();
  scope.whenAborts(signal, () => {
    scope.at(now() + ms, () => {
      scope.abort(signal?.reason);
    });
  });
  return scope;
}

/** A promise with the function that resolves it. */
export class Latch<T = void> {
  open!: (value: T) => void;
  readonly opened = new Promise<T>((resolve) => {
    this.open = resolve;
  });
}

/** Returns what the promise does, unless the signal aborts first. */
export async function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  const aborted = new Latch();
  using _link = onAbort(signal, aborted.open);
  const refused = aborted.opened.then((): never => {
    throw signal?.reason;
  });
  return await Promise.race([promise, refused]);
}

/** Waits for a promise until a time, and says whether it came. It rejects if the signal aborts first. */
export async function waitUntil(time: number, promise: Promise<unknown>, signal?: AbortSignal): Promise<boolean> {
  const late = new Latch<boolean>();
  using _timer = new Timer(time, () => {
    late.open(false);
  });
  return await abortable(Promise.race([promise.then(() => true), late.opened]), signal);
}

export async function sleep(ms: number, signal: AbortSignal): Promise<void> {
  await waitUntil(now() + ms, new Latch().opened, signal);
}

/** For a rejection that leaves nothing to do, and nobody to tell. */
export function ignore(): undefined {
  return undefined;
}
