import type { Actor } from "./actor.js";

const live = new Set<Actor>();

/**
 * Has a session sign out with the process's exit code, if that is not 0, as after an uncaught error. It is one write
 * with no answer. If that is lost, or a signal kills the process, the session is abandoned after its grace.
 */
export function reportCrash(actor: Actor): void {
  if (live.size === 0) {
    process.on("exit", onExit);
  }
  live.add(actor);
  actor.life.own({
    [Symbol.dispose]: () => {
      live.delete(actor);
      if (live.size === 0) {
        process.off("exit", onExit);
      }
    },
  });
}

function onExit(code: number | string): void {
  const exit_code = Number(code);
  for (const actor of exit_code === 0 ? [] : live) {
    const { subject, body } = actor.encode("agent.session.close", { exit_code, note: "its process failed" });
    actor.caller.link.tell(subject, body);
  }
}
