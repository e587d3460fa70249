import type { Assignment } from "./assignment.js";
import { withChildrenDone } from "./children.js";
import { Effect, type EffectOptions, type Perform } from "./effect.js";
import * as wire from "./generated/wire.js";
import type { CallOptions } from "./signals.js";
import { cut } from "./text.js";

type Unfenced<Request> = Omit<Request, "request_id" | "session" | "item" | "fence">;

/** An item to add. Only the title is required. */
export type ItemSpec = wire.GivenItemSpec;
/** A change to an item's handoff. What is absent is left as it is, and evidence is added. */
export type Note = Unfenced<wire.NoteRequest>;
/** What an attempt stops for: one of a delay, a gate, a monitor, its unknown effects or its children. */
export type Wait = Unfenced<wire.WaitRequest>;

/**
 * A session's turn at an item, for as long as its signal has not aborted. Once the mesh has ended it, every write
 * rejects with StaleFenceError or NotLiveError, whatever this process believes.
 */
export class Attempt implements AsyncDisposable {
  /** All that was known of the item when it was taken: also its handoff, effects, monitor, leases and budget. */
  readonly info: wire.TakeReply;
  readonly item: wire.Item;
  /** The item's prerequisites and then its children, with their results. */
  readonly inputs: readonly wire.Input[];
  /** Higher than that of every earlier attempt. Pass it to whatever can refuse an older one. */
  readonly fence: number;
  readonly #assignment: Assignment;

  /** @internal */
  constructor(assignment: Assignment) {
    this.#assignment = assignment;
    this.info = assignment.taken;
    this.item = assignment.taken.item;
    this.inputs = assignment.taken.inputs ?? [];
    this.fence = assignment.taken.attempt.fence;
  }

  /**
   * Aborts with a LostError when the attempt is cancelled, runs out of time or can no longer be trusted, with a
   * ClosedError when this program ends it, and with the reason for which work() was stopped. Each look at it reads the
   * clock, so it is right even straight after the event loop was blocked.
   */
  get signal(): AbortSignal {
    this.#assignment.grant.refresh();
    return this.#assignment.grant.signal;
  }

  /** The time until the item's limit on an attempt, or Infinity. */
  get leftMs(): number {
    return this.#assignment.leftMs;
  }

  /** Throws the signal's reason if it has one. */
  check(): void {
    this.signal.throwIfAborted();
  }

  /**
   * Performs an action unless the item has committed it already, and returns its receipt. The key tells it from the
   * item's other actions. If an earlier try left it unknown, `check` decides. With no `check`, or while another of the
   * item's effects is unknown, it rejects with ConflictError; `wait({ effect: true })` then waits for a person.
   */
  async effect(key: string, perform: Perform, options: EffectOptions = {}): Promise<string> {
    return await new Effect(this.#assignment, key, options).run(perform);
  }

  /** Adds a child of the item. Give it a `key`, so that a later attempt that adds it again gets the same one. */
  async add(spec: ItemSpec, options: CallOptions = {}): Promise<wire.AddReply> {
    this.check();
    const child = { ...spec, parent: spec.parent ?? this.item.id };
    return await this.#assignment.actor.call("agent.work.add", child, { signal: options.signal });
  }

  /** Records progress for whoever comes next. A string stands for `{ progress }`. */
  async note(note: string | Note, options: CallOptions = {}): Promise<wire.Handoff> {
    const request = typeof note === "string" ? { progress: note } : note;
    const reply = await this.#assignment.write("agent.work.note", request, options.signal);
    return reply.handoff;
  }

  /** Says that the work is getting on, so that it is not taken for stalled. Call it as often as you like. */
  progress(): void {
    this.#assignment.progress();
  }

  /**
   * Counts units against the item and the agent, once for each key among all attempts. If that reaches a cap or a hard
   * budget, they are counted, the attempt is over, and this rejects with a LostError.
   */
  async spend(key: string, units: number, options: CallOptions = {}): Promise<wire.SpendReply> {
    return await this.#assignment.spend(key, units, options.signal);
  }

  /**
   * Ends the attempt, and has the item wait with no worker; a later attempt starts from the top. If what it would wait
   * for is already so, the item that this returns is still `running`, and the attempt goes on. Call {@link check} next
   * to leave the handler unless it does.
   */
  async wait(wait: Wait, options: CallOptions = {}): Promise<wire.Item> {
    const goesOn = wait.children ? await withChildrenDone(this.#assignment, options.signal) : undefined;
    return goesOn ?? (await this.#assignment.conclude("agent.work.wait", wait, options.signal));
  }

  /**
   * Is {@link wait} for the item's children. The attempt goes on only if {@link inputs} has them all as done. Otherwise
   * the next begins once they are, or once a failure among them leaves the item stuck.
   */
  async waitForChildren(options: CallOptions = {}): Promise<wire.Item> {
    return await this.wait({ children: true }, options);
  }

  /**
   * Makes the item done, or puts its result up for review. While a child is unfinished, the item waits for its
   * children instead. While an effect is open or unknown, it rejects with ConflictError, and the attempt goes on.
   */
  async complete(result?: string, options: CallOptions = {}): Promise<wire.Item> {
    return await this.#assignment.conclude("agent.work.complete", { result }, options.signal);
  }

  /** Ends the attempt as a failure. The item is tried again after its backoff, up to its limit. */
  async fail(note: string, options: CallOptions = {}): Promise<wire.Item> {
    const request = { note: cut(note, wire.MAX_NOTE_BYTES) };
    return await this.#assignment.conclude("agent.work.fail", request, options.signal);
  }

  /** Fails the item at once, since trying again cannot help. */
  async giveUp(note: string, options: CallOptions = {}): Promise<wire.Item> {
    const request = { note: cut(note, wire.MAX_NOTE_BYTES), final: true };
    return await this.#assignment.conclude("agent.work.fail", request, options.signal);
  }

  /**
   * Gives the item back as no failure, unless the attempt is over; stop the work first. Call it after every take(),
   * also after a loss, since the next take() waits for it. It never rejects. If the mesh has not confirmed it within
   * five seconds, it returns, and the release goes on in the background.
   */
  async release(note = ""): Promise<void> {
    await this.#assignment.release(note);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.release();
  }
}
