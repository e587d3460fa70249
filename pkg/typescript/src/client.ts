import { setting } from "./access.js";
import { Actor } from "./actor.js";
import { Caller } from "./caller.js";
import { now } from "./clock.js";
import { dial } from "./connection.js";
import { NotLiveError, RetiredError } from "./errors.js";
import * as wire from "./generated/wire.js";
import { Link } from "./link.js";
import type { ConnectOptions, OpenOptions } from "./options.js";
import { type AgentEndpoint, encode, type Endpoint, type ReplyOf, type RequestOf } from "./request.js";
import { Session } from "./session.js";
import { type CallOptions, ignore } from "./signals.js";
import { describe, parseName } from "./text.js";

/** How to call one of an agent's endpoints. */
export interface AgentCallOptions extends CallOptions {
  agent: string;
}

/**
 * Reaches a NATS server, or rejects with UnavailableError or DeniedError. After that the client reconnects by itself,
 * for as long as its credentials are accepted. In a cluster it also leaves a server through which the mesh is silent.
 */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const fleet = parseName("fleet", setting(options.fleet, "MUSTER_FLEET") ?? wire.DEFAULT_FLEET);
  return new Client(new Caller(new Link(await dial(options)), fleet));
}

/** A connection to one fleet. It keeps the process alive until it is closed. */
export class Client implements AsyncDisposable {
  readonly fleet: string;
  /** Aborts with a ClosedError when the client is closed, or a DeniedError when its credentials stop being accepted. */
  readonly signal: AbortSignal;
  readonly #caller: Caller;

  /** @internal */
  constructor(caller: Caller) {
    this.#caller = caller;
    this.fleet = caller.fleet;
    this.signal = caller.link.signal;
  }

  /** Starts a session, which lasts until it is closed or the mesh ends it. `signal` bounds only the opening. */
  async open(agent: string, options: OpenOptions = {}): Promise<Session> {
    const { seat, parent, title, labels, follows, signal } = options;
    const times = { interval_ms: options.intervalMs, lifetime_ms: options.lifetimeMs, stall_ms: options.stallMs };
    const request = { ...times, seat, parent, title, labels, follows: follows?.info.serial };
    const sent = now();
    try {
      const { session } = await this.call("agent.session.open", request, { agent, signal });
      this.signal.throwIfAborted();
      return new Session(new Actor(this.#caller, session), sent);
    } catch (error) {
      if (follows && error instanceof NotLiveError && error.reason === "signed_out") {
        throw new RetiredError(error.message, { cause: error });
      }
      throw error;
    }
  }

  /** Calls `use` in a new session, and closes that. If `use` throws, it exits with 1, which raises an alarm. */
  async withSession<T>(
    agent: string,
    use: (session: Session) => T | Promise<T>,
    options: OpenOptions = {},
  ): Promise<T> {
    const session = await this.open(agent, options);
    let result;
    try {
      result = await use(session);
    } catch (error) {
      const retired = session.untilRetired.aborted && isCausedBy(error, session.untilRetired.reason);
      await session.close(retired ? {} : { exitCode: 1, note: describe(error) }).catch(ignore);
      throw error;
    }
    await session.close();
    return result;
  }

  /** Adds an item as the operator. */
  async add(spec: wire.AdminAddRequest, options: CallOptions = {}): Promise<wire.AddReply> {
    return await this.call("admin.work.add", spec, options);
  }

  /**
   * Calls any endpoint. A change gets a `request_id`, and is sent again under it until it is answered, so it is made
   * once. With no answer in under a minute, this rejects with UnavailableError.
   */
  call<E extends Exclude<Endpoint, AgentEndpoint>>(
    endpoint: E,
    request: RequestOf<E>,
    options?: CallOptions,
  ): Promise<ReplyOf<E>>;
  /** Calls one of an agent's endpoints. {@link Session.call} does so for a session of this process. */
  call<E extends AgentEndpoint>(endpoint: E, request: RequestOf<E>, options: AgentCallOptions): Promise<ReplyOf<E>>;
  async call<E extends Endpoint>(
    endpoint: E,
    request: object = {},
    options: Partial<AgentCallOptions> = {},
  ): Promise<ReplyOf<E>> {
    return await this.#caller.call(encode(this.fleet, endpoint, options.agent, request), { signal: options.signal });
  }

  /**
   * Disconnects, and aborts every signal that the client gave out. It signs nothing out: a session that was not closed
   * first is abandoned after its grace.
   */
  async close(): Promise<void> {
    await this.#caller.link.close();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }
}

/** Node's own calls reject with an AbortError whose cause is their signal's reason. */
function isCausedBy(error: unknown, reason: unknown): boolean {
  return error === reason || (error instanceof Error && error.cause === reason);
}
