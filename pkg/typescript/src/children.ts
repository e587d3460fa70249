import type { Assignment } from "./assignment.js";
import type * as wire from "./generated/wire.js";
import { encode } from "./request.js";

/**
 * Returns the item if every child that it has now was done when the attempt began. The mesh ends an attempt that waits
 * for children even then, so a handler that waits each time would start again for ever.
 */
export async function withChildrenDone(assignment: Assignment, signal?: AbortSignal): Promise<wire.Item | undefined> {
  const { item, attempt, inputs = [], inputs_omitted = 0 } = assignment.taken;
  const prerequisites = new Set([...(item.after ?? []), ...(item.after_any ?? [])]);
  if (inputs.some((input) => !prerequisites.has(input.id) && input.state !== "done")) {
    return undefined;
  }
  const { caller } = assignment.actor;
  const current = await caller.call(encode(caller.fleet, "query.item", undefined, { item: item.id }), { signal });
  const known = inputs.length + inputs_omitted - prerequisites.size;
  const stillOurs = current.item.state === "running" && current.item.attempts.at(-1)?.fence === attempt.fence;
  return stillOurs && (current.children ?? 0) <= known ? current.item : undefined;
}
