import type { Assignment } from "./assignment.js";
import { Attempt } from "./attempt.js";
import { ANSWER_MS } from "./caller.js";
import { ClosedError, InvalidError, isPassing, LostError, PermanentError, RetiredError } from "./errors.js";
import { abortable, ignore, Latch, linger, Scope } from "./signals.js";
import type { Taker } from "./taker.js";
import { describe, quote } from "./text.js";

/**
 * Does an item. Unless it ends the attempt itself, returning completes the item and throwing fails the attempt. To stop
 * early once the attempt's signal has aborted, throw, as `attempt.check()` does: returning says that the work is done.
 */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- A handler need not return anything.
export type Handler = (attempt: Attempt) => string | undefined | void | Promise<string | undefined | void>;

/**
 * Passes one item after another to a handler, until the caller's signal or the session's `wanted` aborts.
 *
 * @internal
 */
export async function work(
  taker: Taker,
  queue: string,
  handler: Handler,
  signal: AbortSignal | undefined,
  wanted: AbortSignal,
): Promise<void> {
  if (typeof handler !== "function") {
    throw new InvalidError(`work needs a queue and then a function to call, not ${quote(handler)}`);
  }
  using stop = new Scope(signal, wanted);
  try {
    for (;;) {
      const assignment = await taker.take(queue, stop.signal, stop.signal);
      assignment.grant.whenAborts(stop.signal, () => {
        assignment.grant.abort(stop.signal.reason);
      });
      await handle(assignment, handler);
      await assignment.release("its worker was interrupted");
    }
  } catch (error) {
    if (error instanceof LostError && !stop.signal.aborted) {
      await abortable(new Latch().opened, stop.signal).catch(ignore); // The session's lifetime is all but over.
    }
    if (!stop.signal.aborted) {
      throw error;
    }
  }
  const reason: unknown = stop.signal.reason;
  const asked = signal?.aborted === true || reason instanceof RetiredError || reason instanceof ClosedError;
  if (!asked) {
    throw reason;
  }
}

/** Concludes the attempt by what its handler does. One that it leaves unsettled must be given back. */
async function handle(assignment: Assignment, handler: Handler): Promise<void> {
  const attempt = new Attempt(assignment);
  let result;
  try {
    attempt.check();
    result = await handler(attempt);
  } catch (error) {
    await fail(assignment, attempt, error);
    return;
  }
  if (!assignment.unsettled) {
    return;
  }
  // Even after a lapse, since the mesh knows whether a result still counts.
  using patience = linger(assignment.stop, ANSWER_MS);
  try {
    await attempt.complete(result ?? undefined, { signal: patience.signal });
  } catch (error) {
    if (!isPassing(error)) {
      await fail(assignment, attempt, error);
    }
  }
}

/** What a handler throws once it has been interrupted is no failure of the item. */
async function fail(assignment: Assignment, attempt: Attempt, error: unknown): Promise<void> {
  if (attempt.signal.aborted) {
    return;
  }
  using patience = linger(assignment.stop, ANSWER_MS);
  const options = { signal: patience.signal };
  const note = describe(error);
  await (error instanceof PermanentError ? attempt.giveUp(note, options) : attempt.fail(note, options)).catch(ignore);
}
