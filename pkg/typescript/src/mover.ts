import { now } from "./clock.js";
import type { Endpoint } from "./request.js";

/** How long an endpoint may go unserved before another server is tried. */
const PATIENCE_MS = 500;
/** Each server gets a share of how long the trouble has lasted, so that an outage is no storm of reconnects. */
const STAY = { minMs: 500, maxMs: 4000, share: 1 / 16 };
/** A server that answers beats is on the majority's side, and leaving it puts them at risk. */
const VOUCHED_STAY_MS = 10_000;
/** This long with no failure separates two spells of trouble. */
const FORGET_AFTER_MS = 10_000;

/** When an endpoint last answered, and its first and last failures since. */
interface Contact {
  answered: number;
  firstFailed: number;
  lastFailed: number;
}

const NO_CONTACT: Contact = { answered: -Infinity, firstFailed: -Infinity, lastFailed: -Infinity };

/**
 * Takes a connection from one server of a cluster to the next while some endpoint cannot be reached. A server that is
 * cut off from the others still answers pings, so only trying another can tell it from one that awaits an election.
 */
export class Mover {
  readonly #link: { readonly inCluster: boolean; leave(): void };
  readonly #contacts = new Map<Endpoint, Contact>();
  #moved = -Infinity;

  constructor(link: { readonly inCluster: boolean; leave(): void }) {
    this.#link = link;
  }

  answered(endpoint: Endpoint): void {
    this.#contacts.set(endpoint, { ...NO_CONTACT, answered: now() });
  }

  /** Records that a request sent at that time did not reach its endpoint. */
  failed(endpoint: Endpoint, sent: number): void {
    const contact = { ...this.#contact(endpoint) };
    if (contact.answered > sent) {
      return;
    }
    if (sent - contact.lastFailed > FORGET_AFTER_MS) {
      contact.firstFailed = sent;
    }
    contact.lastFailed = now();
    this.#contacts.set(endpoint, contact);

    const trouble = contact.lastFailed - contact.firstFailed;
    const vouched = this.#contact("agent.beat").answered > Math.max(contact.firstFailed, this.#moved);
    const stay = vouched ? VOUCHED_STAY_MS : Math.min(Math.max(trouble * STAY.share, STAY.minMs), STAY.maxMs);
    if (this.#link.inCluster && trouble >= (vouched ? VOUCHED_STAY_MS : PATIENCE_MS)) {
      this.leave(endpoint, Math.min(sent, now() - stay));
    }
  }

  /** Reconnects, unless the endpoint has answered or the connection has moved since that time. */
  leave(endpoint: Endpoint, since: number): void {
    if (this.#moved < since && this.#contact(endpoint).answered < since) {
      this.#moved = now();
      this.#link.leave();
    }
  }

  #contact(endpoint: Endpoint): Contact {
    return this.#contacts.get(endpoint) ?? NO_CONTACT;
  }
}
