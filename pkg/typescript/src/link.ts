import { setImmediate } from "node:timers/promises";

import * as nats from "@nats-io/transport-node";

import { now } from "./clock.js";
import { type Connection, drop, entryDenied, hangUp, refusesEntry } from "./connection.js";
import { ClosedError, DeniedError, type MusterError, TooLargeError, UnavailableError } from "./errors.js";
import { ignore, Latch, Scope, waitUntil } from "./signals.js";

/** A request that got no reply. */
export class Unanswered extends UnavailableError {
  readonly fault: "timed out" | "no responders" | "disconnected";

  constructor(fault: Unanswered["fault"]) {
    super(fault);
    this.fault = fault;
  }
}

interface Pending {
  subject: string;
  settle: (outcome: nats.Msg | MusterError) => void;
}

/**
 * Carries requests over a connection. Unlike the library's own request(), it can be aborted, ends a request whose
 * connection dropped, and sends nothing while it is down, so that no old request is replayed.
 */
export class Link {
  readonly #life = new Scope();
  /** Aborts when the link is closed, or the server no longer accepts its credentials. */
  readonly signal: AbortSignal = this.#life.signal;
  /** Each is called when the connection is back. */
  readonly onReconnect = new Set<() => void>();
  readonly #connection: Connection;
  readonly #inbox: string;
  readonly #pending = new Map<string, Pending>();
  #serial = 0;
  #connected = true;
  #entryRefusals = 0;
  /** Set once the subscription to replies is refused, so that none can come. */
  #deaf: DeniedError | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#inbox = nats.createInbox(connection.options.inboxPrefix);
    void this.#observe();
    this.listen(`${this.#inbox}.*`, (message) => {
      const nobody = message.data.length === 0 && message.headers?.code === 503;
      this.#pending.get(message.subject)?.settle(nobody ? new Unanswered("no responders") : message);
    });
  }

  get inCluster(): boolean {
    return Boolean(this.#connection.info?.cluster);
  }

  /** Sends a request once, and returns its reply. */
  async ask(subject: string, body: Uint8Array, timeoutMs: number, signal?: AbortSignal): Promise<nats.Msg> {
    using scope = new Scope(this.signal, signal);
    scope.signal.throwIfAborted();
    this.#checkSendable(body);
    const reply = `${this.#inbox}.${(++this.#serial).toString(36)}`;
    const outcome = new Latch<nats.Msg | MusterError>();
    this.#pending.set(reply, { subject, settle: outcome.open });
    try {
      this.#connection.publish(subject, body, { reply });
      if (!(await this.#comes(outcome.opened, timeoutMs, scope.signal))) {
        throw new Unanswered("timed out");
      }
    } finally {
      this.#pending.delete(reply);
    }
    const message = await outcome.opened;
    if (message instanceof Error) {
      throw message;
    }
    return message;
  }

  #checkSendable(body: Uint8Array): void {
    if (this.#deaf) {
      throw this.#deaf;
    }
    if (!this.#connected || this.#connection.isClosed()) {
      throw new Unanswered("disconnected");
    }
    const limit = this.#connection.info?.max_payload ?? Infinity;
    if (body.length > limit) {
      throw new TooLargeError(`the request is ${body.length} bytes; the NATS server's max_payload is ${limit}`);
    }
  }

  /** After the event loop was blocked, timers run before sockets are read. So a late answer gets one more turn. */
  async #comes(answer: Promise<unknown>, timeoutMs: number, signal: AbortSignal): Promise<boolean> {
    const inTime = await waitUntil(now() + timeoutMs, answer, signal);
    return inTime || (await Promise.race([answer.then(() => true), setImmediate(false)]));
  }

  /** Writes a message before it returns, for a process that is about to exit. */
  tell(subject: string, body: Uint8Array): void {
    if (this.#connected && !this.#connection.isClosed()) {
      this.#connection.publish(subject, body);
      this.#connection.flush().catch(ignore);
    }
  }

  /** Passes on a subject's messages, at best effort, until the result is disposed of. */
  listen(subject: string, receive: (message: nats.Msg) => void): Disposable {
    const subscription = this.#connection.subscribe(subject, {
      callback: (error, message) => {
        if (!error) {
          receive(message);
        }
      },
    });
    return { [Symbol.dispose]: subscription.unsubscribe.bind(subscription, undefined) };
  }

  /** Says whether the server answers a ping in time. */
  async answersPing(timeoutMs: number): Promise<boolean> {
    return await this.#comes(this.#connection.flush(), timeoutMs, this.signal);
  }

  /** Moves to another server, or connects anew to the only one. */
  leave(): void {
    if (this.#connected) {
      drop(this.#connection);
    }
  }

  async close(reason: MusterError = new ClosedError("the client was closed")): Promise<void> {
    this.#life.abort(reason);
    await hangUp(this.#connection);
  }

  async #observe(): Promise<void> {
    for await (const status of this.#connection.status()) {
      if (status.type === "disconnect") {
        this.#connected = false;
        this.#fail(new Unanswered("disconnected"));
      } else if (status.type === "reconnect") {
        this.#connected = true;
        this.#entryRefusals = 0;
        this.onReconnect.forEach((listener) => {
          listener();
        });
      } else if (status.type === "staleConnection") {
        this.leave();
      } else if (status.type === "error") {
        this.#heed(status.error);
      }
    }
    this.#life.abort(new ClosedError("the connection to NATS was closed"));
  }

  /** NATS reports a denial apart from any request, which would otherwise only time out. */
  #heed(error: Error): void {
    if (refusesEntry(error)) {
      this.#entryRefusals++;
      if (this.#entryRefusals > 1) {
        this.close(entryDenied(error)).catch(ignore);
      }
    } else if (error instanceof nats.PermissionViolationError && error.subject.startsWith(this.#inbox)) {
      this.#deaf = new DeniedError(
        `permission denied: these credentials may not listen on ${error.subject}; ` +
          "set inboxPrefix or MUSTER_INBOX_PREFIX to the one that they allow, such as _INBOX_<fleet>.<agent>",
      );
      this.#fail(this.#deaf);
    } else if (error instanceof nats.PermissionViolationError) {
      const hint = "check the fleet and the agent, or use others";
      const denial = new DeniedError(`permission denied: these credentials may not use ${error.subject}; ${hint}`);
      this.#fail(denial, error.subject);
    }
  }

  /** Ends the requests to one subject, or all. */
  #fail(error: MusterError, subject?: string): void {
    for (const pending of this.#pending.values()) {
      if (subject === undefined || pending.subject === subject) {
        pending.settle(error);
      }
    }
  }
}
