import type { Msg } from "@nats-io/transport-node";

import { backoff, now } from "./clock.js";
import { isPassing, type MusterError, refused, UnavailableError } from "./errors.js";
import type * as wire from "./generated/wire.js";
import { type Link, Unanswered } from "./link.js";
import { Mover } from "./mover.js";
import type { Encoded, Endpoint, ReplyOf } from "./request.js";
import { ignore, Scope, sleep } from "./signals.js";

/** Under half the time for which the mesh remembers a request's id. */
export const RETRY_FOR_MS = 55_000;
/** How long one copy of a request has to be answered, beyond its wait. */
export const ANSWER_MS = 2000;
/** How long one request waits in line. Asking again keeps the place, and bounds what a failover can cost. */
export const ROUND_MS = 2000;
/** How long a caller waits for a release, which then goes on in the background. */
export const CONFIRM_MS = 5000;
const MAX_BACKOFF_MS = 500;
/** A probe ends before the request that it began in. */
const PROBE = { afterMs: 1000, timeoutMs: 750 };

export interface Sending {
  signal?: AbortSignal | undefined;
  /** Called when a copy goes unanswered, and so may yet be applied. */
  onAstray?: () => void;
}

/** Asks a fleet, and asks again. */
export class Caller {
  readonly link: Link;
  readonly fleet: string;
  readonly mover: Mover;

  constructor(link: Link, fleet: string) {
    this.link = link;
    this.fleet = fleet;
    this.mover = new Mover(link);
  }

  /** Sends the same bytes until they are answered, for under a minute. */
  async call<E extends Endpoint>(request: Encoded<E>, sending: Sending = {}): Promise<ReplyOf<E>> {
    using scope = new Scope(sending.signal, this.link.signal);
    const last = now() + RETRY_FOR_MS;
    const delays = backoff(MAX_BACKOFF_MS);
    for (;;) {
      scope.signal.throwIfAborted();
      try {
        return await this.#sendProbing(request, scope.signal);
      } catch (error) {
        if (!isPassing(error) && !scope.signal.aborted) {
          throw error;
        }
        sending.onAstray?.();
        await sleep(delays.next().value, scope.signal);
        if (now() > last) {
          throw this.#gaveUp(request.endpoint, error);
        }
      }
    }
  }

  /** Sends a request once, and tells the mover how it went. */
  async send<E extends Endpoint>(request: Encoded<E>, timeoutMs: number, signal: AbortSignal): Promise<ReplyOf<E>> {
    const sent = now();
    let outcome;
    try {
      outcome = read<E>(await this.link.ask(request.subject, request.body, timeoutMs, signal));
    } catch (error) {
      if (error instanceof Unanswered && error.fault !== "disconnected") {
        this.mover.failed(request.endpoint, sent);
      }
      throw error;
    }
    if (outcome instanceof UnavailableError) {
      this.mover.failed(request.endpoint, sent);
    } else {
      this.mover.answered(request.endpoint);
    }
    if (outcome instanceof Error) {
      throw outcome;
    }
    return outcome;
  }

  /** While a request goes unanswered, this leaves a server that ignores pings too, so that the retry goes elsewhere. */
  async #sendProbing<E extends Endpoint>(request: Encoded<E>, signal: AbortSignal): Promise<ReplyOf<E>> {
    using unanswered = new Scope();
    if (request.waitMs === 0) {
      unanswered.at(now() + PROBE.afterMs, () => {
        this.#probe().catch(ignore);
      });
    }
    return await this.send(request, request.waitMs + ANSWER_MS, signal);
  }

  async #probe(): Promise<void> {
    const sent = now();
    if (!(await this.link.answersPing(PROBE.timeoutMs))) {
      this.mover.leave("agent.beat", sent);
    }
  }

  #gaveUp(endpoint: Endpoint, last: unknown): unknown {
    if (!(last instanceof Unanswered)) {
      return last;
    }
    return new UnavailableError(
      last.fault === "no responders"
        ? `no mesh serves ${endpoint} for fleet "${this.fleet}"; check the fleet's name, or start one with: muster up`
        : `fleet "${this.fleet}" did not answer ${endpoint} (${last.fault}); it may or may not have been applied`,
    );
  }
}

function read<E extends Endpoint>(message: Msg): ReplyOf<E> | MusterError {
  try {
    return message.headers?.has("Nats-Service-Error-Code")
      ? refused(message.json<{ error: wire.Error }>().error)
      : message.json<ReplyOf<E>>();
  } catch (cause) {
    return new UnavailableError("the reply was not the mesh's", { cause });
  }
}
