// An agent that works on a resource only while it can be sure that it holds the lease.
//
//   node agent.js AGENT RESOURCE
//
// It reads NATS_URL, NATS_CREDS and MUSTER_FLEET. It exits with 0 on a signal, and with 1 if it had to stop.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, credsAuthenticator, PermissionViolationError } from "@nats-io/transport-node";

const [agent, resource] = process.argv.slice(2);
if (!/^[a-z0-9][a-z0-9_-]*$/.test(agent ?? "") || !resource) {
  console.error("usage: node agent.js AGENT RESOURCE, where AGENT is made of a-z 0-9 _ -");
  process.exit(64);
}
const fleet = process.env.MUSTER_FLEET || "default";
const say = (text, at = new Date()) => console.log(at.toISOString(), text);

say("connecting");
const nats = await connect({
  servers: (process.env.NATS_URL || "nats://127.0.0.1:4222").split(","),
  authenticator: process.env.NATS_CREDS ? credsAuthenticator(readFileSync(process.env.NATS_CREDS)) : undefined,
  inboxPrefix: `_INBOX_${fleet}.${agent}`, // The only one that an agent's credential may listen on.
  waitOnFirstConnect: true,
  timeout: 5000,
  maxReconnectAttempts: -1,
  pingInterval: 2000,
}).catch((error) => {
  console.error(`cannot connect: ${error.message}; check NATS_URL and NATS_CREDS`);
  process.exit(1);
});

// Whatever ends the agent aborts this, with the reason. Pass its signal to anything slow.
const life = new AbortController();
const signalled = new Error("asked to stop");
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => life.abort(signalled));
const pause = (ms) => sleep(ms, undefined, { signal: life.signal });

class Refusal extends Error {
  constructor({ code, message }) {
    super(`${code}: ${message}`);
    this.code = code;
  }
}

// ask sends one request. It returns nothing if that is worth sending again.
async function ask(verb, body, timeout = 2000) {
  let reply;
  try {
    reply = (await nats.request(`muster.${fleet}.agent.${agent}.${verb}`, JSON.stringify(body), { timeout })).json();
  } catch (error) {
    if ((error.cause ?? error) instanceof PermissionViolationError) throw error;
    return undefined;
  }
  if (!reply.error) return reply;
  if (["unavailable", "overloaded"].includes(reply.error.code)) return undefined;
  throw new Refusal(reply.error);
}

// insist repeats a request under one id, so that it takes effect once.
async function insist(verb, body, timeout) {
  const request = { ...body, request_id: randomUUID() };
  for (const giveUp = performance.now() + 60_000; performance.now() < giveUp; await pause(250)) {
    const reply = await ask(verb, request, timeout);
    if (reply) return reply;
  }
  throw new Error(`${verb} went unanswered for a minute`);
}

let session, fence, trusted, lapse;
const lapsed = new Error("out of touch with the mesh for too long");
// The monotonic clock stands still while a machine sleeps, and the wall clock can be set back, so both are read.
const now = () => ({ steady: performance.now(), wall: Date.now() });
const trustLeft = () => Math.min(trusted.steady - performance.now(), trusted.wall - Date.now());

// trust counts from when an answered request was sent: a slow answer must not lengthen it.
function trust(sent) {
  const span = 0.9 * session.grace_ms;
  trusted = { steady: sent.steady + span, wall: Math.min(sent.wall + span, Date.parse(session.expires_at)) };
  clearTimeout(lapse);
  lapse = setTimeout(() => life.abort(lapsed), Math.min(trustLeft(), 2 ** 31 - 1));
}

async function beat() {
  for (;;) {
    const sent = now();
    const reply = await ask("beat", { session: session.id, status: fence ? "working" : "idle", fences: fence ? [fence] : [] });
    if (reply?.lost?.length) throw new Error("the lease was revoked");
    if (reply) trust(sent);
    else if (nats.info?.cluster) await nats.reconnect(); // This server may be cut off from the others.
    await pause(reply ? Math.max(0, sent.steady + session.interval_ms - performance.now()) : 250);
  }
}

async function acquire() {
  for (;;) {
    life.signal.throwIfAborted();
    try {
      return (await insist("lease.acquire", { session: session.id, resources: [resource], wait_ms: 10_000 }, 12_000)).lease;
    } catch (error) {
      if (error.code !== "held") throw error; // Asking again at once keeps our place in line.
    }
  }
}

async function main() {
  const sent = now();
  ({ session } = await insist("session.open", { title: "JavaScript example" }));
  trust(sent);
  say(`joined as ${session.id}`);
  beat().catch((error) => life.abort(error));
  ({ fence } = await acquire());
  for (;;) {
    const at = new Date();
    if (trustLeft() <= 0) throw lapsed; // A timer can be late, so look before every step.
    life.signal.throwIfAborted();
    say(`working under fence ${fence}`, at); // Your work goes here. Give the fence to whatever it writes to.
    await pause(250);
  }
}

life.signal.addEventListener("abort", async () => {
  const code = life.signal.reason === signalled ? 0 : 1;
  say(`stopped: ${life.signal.reason.message}`);
  // Signing out frees the lease, so wait here for any work that is still under way. If it fails, silence ends the session.
  if (session) await ask("session.close", { session: session.id, exit_code: code }).catch(() => {});
  process.exit(code);
});
main().catch((error) => life.abort(error));
