import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { after, test } from "node:test";

import * as sdk from "../src/index.js";
import { Mesh } from "./support/mesh.js";
import { Program } from "./support/program.js";
import { Proxy } from "./support/proxy.js";
import { aborted, BRISK, isLost, until } from "./support/wait.js";

const mesh = await new Mesh().start();
after(() => mesh.stop());

async function stored(client: sdk.Client, session: string): Promise<sdk.wire.Session> {
  const reply = await client.call("query.session", { session });
  return reply.session;
}

test("a session beats by itself past its grace, and signs out when it is disposed of", async (t) => {
  const client = await mesh.connect(t);
  const session = await client.open("Beater", { ...BRISK, title: "half \ud83d", labels: { team: "a" } });
  {
    await using _session = session;
    await session.setStatus("working", "on it");
    const { started_at, grace_ms } = session.info;
    const seen = await until("a beat comes after the grace", async () => {
      const current = await stored(client, session.id);
      return Date.parse(current.last_beat_at ?? started_at) > Date.parse(started_at) + grace_ms ? current : undefined;
    });
    assert.deepEqual([seen.agent, seen.status, seen.note, seen.title], ["beater", "working", "on it", "half \ufffd"]);
  }
  const ended = await stored(client, session.id);
  assert.deepEqual([ended.reason, ended.exit_code], ["signed_out", undefined]);
  assert.ok(session.signal.reason instanceof sdk.ClosedError);
  await session.close();
  await assert.rejects(session.acquire("a"), sdk.ClosedError);
});

test("a session that is killed aborts its signal, its leases and its waits, with the reason", async (t) => {
  const client = await mesh.connect(t);
  const session = await client.open("killed", BRISK);
  const lease = await session.acquire("killed");
  const waits = [session.receive(), session.work("killed", () => "never")];
  const refusals = waits.map((wait) => assert.rejects(wait, { name: "NotLiveError", reason: "killed" }));
  await client.call("admin.session.kill", { session: session.id });
  await Promise.all(refusals);
  assert.ok(session.signal.reason instanceof sdk.NotLiveError);
  isLost("session_ended")(lease.signal.reason);
  await session.close();
});

test("a lease lapses before its session's lifetime ends", async (t) => {
  const client = await mesh.connect(t);
  const session = await client.open("mayfly", { lifetimeMs: 2000 });
  const lease = await session.acquire("mayfly");
  isLost("lapsed")(await aborted(lease.signal));
  assert.ok((await aborted(session.signal)) instanceof sdk.NotLiveError);
});

test("a retired session keeps its leases, and gets no successor", async (t) => {
  const client = await mesh.connect(t);
  const session = await client.open("retiree", { intervalMs: sdk.wire.MAX_INTERVAL_MS });
  const lease = await session.acquire("retiree");
  await client.call("admin.session.retire", { agent: "retiree", by: "ops", note: "enough" });
  assert.match(String(await aborted(session.untilRetired)), /^RetiredError: .* by 'ops' \('enough'\)/);
  lease.check();
  await session.close();
  await assert.rejects(client.open("retiree", { follows: session }), sdk.RetiredError);
});

test("withSession exits with a code if its function throws, and only then", async (t) => {
  const client = await mesh.connect(t);
  const good = await stored(client, await client.withSession("scoped", (session) => session.id));
  assert.deepEqual([good.reason, good.exit_code], ["signed_out", undefined]);
  let id = "";
  const failing = client.withSession("scoped", (session) => {
    id = session.id;
    throw new Error("broken");
  });
  await assert.rejects(failing, /broken/);
  const bad = await stored(client, id);
  assert.deepEqual([bad.exit_code, bad.end_note], [1, "broken"]);
});

test("an uncaught error signs the session out with the exit code", async (t) => {
  const program = Program.script(
    mesh.url,
    `const session = await (await sdk.connect({ server })).open("crasher", { intervalMs: 60_000 });
    console.log("id", session.id);
    setTimeout(() => { throw new Error("a bug"); });`,
  );
  const [, id = ""] = await program.prints(/id (\S+)/);
  await program.exits(1);
  const client = await mesh.connect(t);
  assert.equal(await until("it has ended", async () => (await stored(client, id)).exit_code), 1);
});

test("neither a year's limits nor a shared signal cause a warning, and nothing outlives close", async () => {
  const program = Program.script(
    mesh.url,
    `const year = sdk.wire.MAX_LIFETIME_MS;
    const client = await sdk.connect({ server });
    const session = await client.open("long", { lifetimeMs: year, stallMs: year });
    await client.add({ title: "long", queue: "long", timeout_ms: year });
    const attempt = await session.take("long");
    await session.acquire("long");
    const { signal } = new AbortController();
    await Promise.all(Array.from({ length: 20 }, () => client.call("query.status", {}, { signal })));
    const waits = [session.acquire("long", { waitMs: 2 ** 32 }), session.receive(), session.take("long")];
    const settled = Promise.allSettled(waits);
    attempt.progress();
    await attempt.note("a round trip");
    attempt.check();
    await client.close();
    console.log((await settled).map(({ reason }) => reason.name).join(), attempt.signal.reason.why);
    console.log("timers:", process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length);`,
  );
  await program.exits(0);
  assert.equal(program.output, "ClosedError,ClosedError,ClosedError session_ended\ntimers: 0\n");
});

test("a process exits after close, even in a handshake with a frozen server", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const program = Program.script(
    proxy.url,
    `const client = await sdk.connect({ server });
    process.once("SIGTERM", () => client.close());
    console.log("pid", process.pid);`,
  );
  const [, pid] = await program.prints(/pid (\d+)/);
  proxy.cut();
  proxy.admits = "holding";
  await until("it dials again", () => proxy.accepted > 1);
  process.kill(Number(pid), "SIGTERM");
  await program.exits(0);
});

test("calls leave no listener on a signal that outlives them", async (t) => {
  const client = await mesh.connect(t);
  const { signal } = new AbortController();
  const session = await client.open("tidy", { signal });
  const before = getEventListeners(session.signal, "abort").length;
  await session.withLease("tidy", (lease) => lease.put("tidy", 1, { signal }), { signal });
  await session.add({ title: "t", queue: "tidy" }, { signal });
  const attempt = await session.take("tidy", { signal });
  await attempt.complete("", { signal });
  assert.equal(getEventListeners(signal, "abort").length, 0);
  assert.equal(getEventListeners(session.signal, "abort").length, before);
});
