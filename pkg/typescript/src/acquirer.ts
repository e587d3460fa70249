import type { Actor } from "./actor.js";
import { ROUND_MS, type Sending } from "./caller.js";
import { now } from "./clock.js";
import { ConflictError, HeldError, InvalidError, isPassing } from "./errors.js";
import type * as wire from "./generated/wire.js";
import { Grant } from "./grant.js";
import { Lease } from "./lease.js";
import type { AcquireOptions } from "./options.js";
import type { Presence } from "./presence.js";
import { newRequestId, type SessionRequestOf } from "./request.js";
import { Reservation, Reservations } from "./reservations.js";
import { ignore, Scope } from "./signals.js";
import { parseResources, quote } from "./text.js";

type Request = SessionRequestOf<"agent.lease.acquire">;

/** Gets a session its leases, and leaves nothing granted to nobody. */
export class Acquirer {
  readonly #actor: Actor;
  readonly #presence: Presence;
  readonly #reservations = new Reservations();

  constructor(actor: Actor, presence: Presence) {
    this.#actor = actor;
    this.#presence = presence;
  }

  async acquire(resources: string | readonly string[], options: AcquireOptions): Promise<Lease> {
    const { waitMs = 0 } = options;
    if (typeof waitMs !== "number" || !(waitMs >= 0)) {
      throw new InvalidError(`waitMs must be 0 or more milliseconds, or Infinity, not ${quote(waitMs)}`);
    }
    const deadline = now() + waitMs;
    const reservation = new Reservation(parseResources(resources), options.slots, options.shared);
    using scope = new Scope(options.signal, this.#actor.life.signal);
    scope.signal.throwIfAborted();
    await this.#reservations.add(reservation, deadline, scope.signal);

    const granted = await this.#obtain(reservation, deadline, scope.signal);
    reservation.granted = granted;
    const release = (): Promise<void> => this.#undo(reservation, () => this.#release(granted.fence));
    const grant = new Grant(`the lease on ${quote(granted.resources[0])}`, granted.fence);
    try {
      await this.#presence.adopt(grant, scope.signal);
    } catch (error) {
      void release();
      throw error;
    }
    return new Lease(this.#actor, granted, grant, release);
  }

  /** Returns the mesh's grant, or else sees to it that the reservation ends. */
  async #obtain(reservation: Reservation, deadline: number, signal: AbortSignal): Promise<wire.Lease> {
    const { resources, slots, shared } = reservation;
    const request = { request_id: newRequestId(), resources, slots, shared };
    const copies = { astray: false };
    const onAstray = (): void => {
      copies.astray = true;
    };
    try {
      return await this.#waitInLine(request, deadline, { signal, onAstray });
    } catch (error) {
      // Even after a refusal, a copy that went unanswered may yet be granted.
      if (copies.astray) {
        void this.#undo(reservation, () => this.#withdraw(request));
      } else {
        this.#reservations.remove(reservation);
      }
      throw error;
    }
  }

  async #waitInLine(request: Request, deadline: number, sending: Sending): Promise<wire.Lease> {
    for (;;) {
      const wait_ms = Math.min(Math.max(Math.ceil(deadline - now()), 0), ROUND_MS);
      try {
        const reply = await this.#actor.call("agent.lease.acquire", { ...request, wait_ms }, sending);
        return reply.lease;
      } catch (error) {
        const mayChange = error instanceof HeldError || isPassing(error);
        if (!mayChange || now() >= deadline || sending.signal?.aborted) {
          throw error;
        }
      }
    }
  }

  /**
   * Undoes an acquire whose outcome is unknown. Cancelling under its own id means that no copy of it can be granted
   * later. If that is a conflict, the acquire came first, and repeating it tells the fence.
   */
  async #withdraw(request: Request): Promise<void> {
    const { request_id, resources } = request;
    try {
      await this.#actor.insist("agent.lease.cancel", { request_id, resources, wait_only: true });
    } catch (error) {
      if (!(error instanceof ConflictError)) {
        throw error;
      }
      const { lease } = await this.#actor.insist("agent.lease.acquire", request);
      await this.#release(lease.fence);
    }
  }

  async #release(fence: number): Promise<void> {
    await this.#actor.insist("agent.lease.release", { fence });
  }

  /** Only once the mesh has answered may the session ask for the same again. A refusal means that it has none. */
  async #undo(reservation: Reservation, ask: () => Promise<void>): Promise<void> {
    reservation.leaving = true;
    await ask().catch(ignore);
    this.#reservations.remove(reservation);
  }
}
