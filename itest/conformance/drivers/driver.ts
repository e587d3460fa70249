// The conformance driver of the TypeScript SDK. The Go package conformance describes its protocol.
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { type Attempt, connect, type Lease, LostError, MusterError, type Session } from "@muster/sdk";

const STEP_MS = 100;
const [name = "", journal = ""] = process.argv.slice(2);
const client = await connect();
let session: Session;
let finished = false;

function say(...words: (string | number)[]): void {
  appendFileSync(journal, [name, ...words].join(" ") + "\n");
}

/** Returns the protocol's word for an error, and ends the driver if there is none. */
function wordFor(error: unknown): string {
  if (error instanceof LostError) {
    return error.why === "session_ended" ? "not_live" : error.why;
  }
  if (error instanceof MusterError) {
    return error.code;
  }
  console.error(error);
  process.exit(1);
}

async function keep(kind: string, held: Lease | Attempt, way: string, write: () => Promise<unknown>): Promise<void> {
  try {
    if (way === "listen") {
      await once(held.signal, "abort");
    }
    for (;;) {
      say("looking", kind, held.fence);
      held.check();
      say("stepped", kind, held.fence);
      if (finished) {
        break;
      }
      await sleep(STEP_MS);
    }
  } catch (lost) {
    say("stopped", kind, held.fence, wordFor(lost));
    say("wrote", kind, held.fence, await write().then(() => "ok", wordFor));
    throw lost;
  }
  say("stopped", kind, held.fence, "finished");
}

async function hold(resource: string, way: string): Promise<void> {
  await using lease = await session.acquire(resource, { waitMs: Infinity });
  say("started", "lease", lease.fence);
  await lease.put(resource, name);
  await keep("lease", lease, way, () => lease.put(resource, name));
}

async function effect(attempt: Attempt, key: string, then?: () => Promise<void>): Promise<void> {
  const act = async (): Promise<string> => {
    say("acted", key);
    await then?.();
    return key;
  };
  await attempt.effect(key, act, { check: () => readFileSync(journal, "utf8").includes(` acted ${key}\n`) && key });
}

async function work(attempt: Attempt, way: string): Promise<void> {
  say("started", "attempt", attempt.fence);
  await effect(attempt, `${attempt.item.title}-1`);
  await effect(attempt, `${attempt.item.title}-2`, () => keep("attempt", attempt, way, () => attempt.note(name)));
}

async function obey(command: string, first = "", second = ""): Promise<string> {
  switch (command) {
    case "open":
      session = await client.open(first, { intervalMs: Number(second) });
      return session.id;
    case "hold":
      await hold(first, second);
      return "ok";
    case "work":
      await session.work(first, (attempt) => work(attempt, second));
      return "ok";
    case "finish":
      finished = true;
      return "ok";
    case "add":
      return (await client.add({ title: first })).item.id;
    case "send":
      return (await session.send(first, second)).message.id;
    case "receive":
      return (await session.receive()).id;
    case "reply":
      await session.reply(first, second);
      return "ok";
    default:
      throw new Error(`no such command: ${command}`);
  }
}

say("answered", "start", "ok");
for await (const line of createInterface({ input: process.stdin })) {
  const [command = "", ...args] = line.split(" ");
  void obey(command, ...args)
    .catch(wordFor)
    .then((result) => {
      say("answered", command, result);
    });
}
await client.close();
