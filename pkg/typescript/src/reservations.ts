import { RETRY_FOR_MS } from "./caller.js";
import { now } from "./clock.js";
import { ConflictError, refused, UnavailableError } from "./errors.js";
import type * as wire from "./generated/wire.js";
import { Latch, waitUntil } from "./signals.js";
import { quote } from "./text.js";

/** What one task of a session asks for or holds. It spans from before the asking until the release is known. */
export class Reservation {
  readonly resources: readonly string[];
  readonly slots: number | undefined;
  readonly shared: true | undefined;
  readonly freed = new Latch();
  granted: wire.Lease | undefined;
  /** Set once it is being released or withdrawn. */
  leaving = false;
  /** The resources, and all that they lie beneath. */
  readonly #lineage = new Set<string>();

  /** The resources must be in their one spelling, and sorted. */
  constructor(resources: readonly string[], slots: number | undefined, shared: boolean | undefined) {
    this.resources = resources;
    this.slots = slots === 0 ? undefined : slots;
    this.shared = shared === false ? undefined : shared;
    for (const resource of resources) {
      for (let end = resource.length; end > 0; end = resource.lastIndexOf("/", end - 1)) {
        this.#lineage.add(resource.slice(0, end));
      }
    }
  }

  excludes(other: Reservation): boolean {
    if (this.shared && other.shared) {
      // The mesh would give two readers of the very same resources one lease, which either could release.
      return this.resources.join("*") === other.resources.join("*");
    }
    return this.resources.some((r) => other.#lineage.has(r)) || other.resources.some((r) => this.#lineage.has(r));
  }
}

/** Keeps the tasks of one session apart, since the mesh lets a session overlap itself. */
export class Reservations {
  readonly #all = new Set<Reservation>();

  /** Waits until a time for nothing to exclude a reservation, and adds it. One that is leaving gets longer to go. */
  async add(wanted: Reservation, deadline: number, signal: AbortSignal): Promise<void> {
    const lastForLeaving = Math.max(deadline, now() + RETRY_FOR_MS);
    for (;;) {
      const rival = [...this.#all].find((other) => other.excludes(wanted));
      if (!rival) {
        this.#all.add(wanted);
        return;
      }
      const name = quote(rival.resources[0]);
      if (rival.granted && !rival.leaving && (rival.slots !== wanted.slots || rival.shared !== wanted.shared)) {
        throw new ConflictError(`this session holds ${name} as another kind of lease; release that first`);
      }
      if (rival.leaving && now() >= lastForLeaving) {
        throw new UnavailableError(`the mesh has yet to confirm that this session gave up ${name}`);
      }
      if (!rival.leaving && now() >= deadline) {
        const message = `${name} is held or awaited by another task of this session`;
        throw refused({ code: "held", message, ...(rival.granted && { holder: rival.granted }) });
      }
      await waitUntil(rival.leaving ? lastForLeaving : deadline, rival.freed.opened, signal);
    }
  }

  remove(reservation: Reservation): void {
    this.#all.delete(reservation);
    reservation.freed.open();
  }
}
