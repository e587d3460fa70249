import type { Caller, Sending } from "./caller.js";
import { isPassing, NotLiveError } from "./errors.js";
import type * as wire from "./generated/wire.js";
import { encode, type Encoded, type ReplyOf, type SessionEndpoint, type SessionRequestOf } from "./request.js";
import { Scope } from "./signals.js";

/** Makes a session's requests, for as long as that lasts. */
export class Actor {
  readonly caller: Caller;
  readonly info: wire.Session;
  /** Aborts when the session ends, with how. */
  readonly life: Scope;

  constructor(caller: Caller, info: wire.Session) {
    this.caller = caller;
    this.info = info;
    this.life = new Scope(caller.link.signal);
  }

  encode<E extends SessionEndpoint>(endpoint: E, request: SessionRequestOf<E>): Encoded<E> {
    return encode(this.caller.fleet, endpoint, this.info.agent, { ...request, session: this.info.id });
  }

  /** Asks for under a minute. */
  async call<E extends SessionEndpoint>(
    endpoint: E,
    request: SessionRequestOf<E>,
    sending: Sending = {},
  ): Promise<ReplyOf<E>> {
    return await this.#call(this.encode(endpoint, request), sending);
  }

  /** Asks through any outage. It is for a request that does no harm if the mesh forgets it and applies it again. */
  async insist<E extends SessionEndpoint>(
    endpoint: E,
    request: SessionRequestOf<E>,
    sending: Sending = {},
  ): Promise<ReplyOf<E>> {
    const encoded = this.encode(endpoint, request);
    for (;;) {
      try {
        return await this.#call(encoded, sending);
      } catch (error) {
        if (!isPassing(error) || sending.signal?.aborted) {
          throw error;
        }
      }
    }
  }

  async #call<E extends SessionEndpoint>(request: Encoded<E>, sending: Sending): Promise<ReplyOf<E>> {
    using scope = new Scope(sending.signal, this.life.signal);
    try {
      return await this.caller.call(request, { ...sending, signal: scope.signal });
    } catch (error) {
      // In a lead's order the refusal may be about its target. A beat tells soon enough.
      if (!scope.signal.aborted && !request.endpoint.startsWith("agent.session.")) {
        this.notice(error);
      }
      throw error;
    }
  }

  /** Ends the session if an error says that it is over. */
  notice(error: unknown): void {
    if (error instanceof NotLiveError) {
      this.life.abort(error);
    }
  }
}
