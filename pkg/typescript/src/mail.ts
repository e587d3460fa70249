import type { Actor } from "./actor.js";
import { ANSWER_MS, ROUND_MS } from "./caller.js";
import type * as wire from "./generated/wire.js";
import { type CallOptions, ignore, linger } from "./signals.js";

/** How to send a message. */
export interface SendOptions extends CallOptions {
  /** How long it may stay open before it raises an alarm. */
  deadlineMs?: number | undefined;
  /** Says that it needs no answer. */
  fyi?: boolean | undefined;
}

/** How to answer a message. */
export interface ReplyOptions extends CallOptions {
  /** Says that what was asked could not be done. */
  failed?: boolean | undefined;
}

/** How to take a message on. */
export interface AcceptOptions extends CallOptions {
  /** Has it delivered again if this session ends before it is closed. */
  requeue?: boolean | undefined;
}

/** The part of a session that sends, receives and answers its agent's messages. */
export class Mail {
  readonly #actor: Actor;

  /** @internal */
  constructor(actor: Actor) {
    this.#actor = actor;
  }

  /** Stores a message in an agent's inbox. The reply's `warning` says if it may never be read. */
  async send(to: string, text: string, options: SendOptions = {}): Promise<wire.SendReply> {
    const draft = { to, text, deadline_ms: options.deadlineMs, fyi: options.fyi };
    return await this.#actor.call("agent.inbox.send", draft, { signal: options.signal });
  }

  /** Sends a message, waits through outages until it is closed, and returns it with its `reply`, if it got one. */
  async ask(to: string, text: string, options: Omit<SendOptions, "fyi"> = {}): Promise<wire.Exchange> {
    const { signal } = options;
    const draft = { to, text, deadline_ms: options.deadlineMs, awaited: true };
    const { message } = await this.#actor.call("agent.inbox.send", draft, { signal });
    let exchange;
    do {
      exchange = await this.#actor.insist("agent.inbox.show", { message: message.id, wait_ms: ROUND_MS }, { signal });
    } while (exchange.message.state !== "closed");
    if (exchange.reply?.state === "pending") {
      using patience = linger(signal, ANSWER_MS);
      // If this fails, receive() gets the reply too, and nothing is lost.
      await this.dismiss(exchange.reply.id, { signal: patience.signal }).catch(ignore);
    }
    return exchange;
  }

  /**
   * Waits through outages for the agent's next message. It returns the same one until that is answered, accepted or
   * dismissed, so call it from one task.
   */
  async receive(options: CallOptions = {}): Promise<wire.Letter> {
    for (;;) {
      const reply = await this.#actor.insist("agent.inbox.receive", { wait_ms: ROUND_MS }, { signal: options.signal });
      if (reply.message) {
        return reply.message;
      }
    }
  }

  /** Takes a received message on for the agent, to be answered later, and lets the next be delivered. */
  async accept(message: string, options: AcceptOptions = {}): Promise<wire.Message> {
    const request = { message, requeue: options.requeue };
    const reply = await this.#actor.call("agent.inbox.accept", request, { signal: options.signal });
    return reply.message;
  }

  /** Answers a message and closes it, in one commit. A second answer is a ConflictError. */
  async reply(message: string, text: string, options: ReplyOptions = {}): Promise<wire.Message> {
    const request = { message, text, failed: options.failed };
    const reply = await this.#actor.call("agent.inbox.reply", request, { signal: options.signal });
    return reply.message;
  }

  /** Closes a message without an answer. Its sender may, to withdraw it. It is no error if it is closed already. */
  async dismiss(message: string, options: CallOptions = {}): Promise<wire.Message> {
    const reply = await this.#actor.call("agent.inbox.close", { message }, { signal: options.signal });
    return reply.message;
  }
}
