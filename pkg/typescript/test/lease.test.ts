import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setImmediate } from "node:timers/promises";

import * as sdk from "../src/index.js";
import { Mesh } from "./support/mesh.js";
import { Proxy } from "./support/proxy.js";
import { aborted, BRISK, isLost, until } from "./support/wait.js";

const mesh = await new Mesh().start();
after(() => mesh.stop());

async function holders(client: sdk.Client, resource: string): Promise<string[]> {
  const { leases } = await client.call("query.holder", { resource });
  return leases.map((lease) => lease.agent);
}

test("a lease keeps others out, names its holder, and passes on with a higher fence", async (t) => {
  const client = await mesh.connect(t);
  await using alice = await client.open("alice");
  await using bob = await client.open("bob");
  const first = await alice.acquire(["/deploy//prod/", "db"]);
  const record = await first.put("deploy/prod", { v: 1 }, { ifVersion: 0 });
  assert.deepEqual([record.value, record.version], [{ v: 1 }, 1]);
  await assert.rejects(first.put("deploy/prod", 2, { ifVersion: 0 }), sdk.ConflictError);
  await assert.rejects(first.put("uncovered", 2), sdk.StaleFenceError);
  first.check();
  for (const waitMs of [0, 50.5]) {
    const heldByAlice = (error: unknown): boolean => error instanceof sdk.HeldError && error.holder?.agent === "alice";
    await assert.rejects(bob.acquire("deploy", { waitMs }), heldByAlice);
  }
  const waiting = bob.acquire("deploy", { waitMs: Infinity });
  await first.release();
  await using second = await waiting;
  assert.ok(second.fence > first.fence);
  assert.throws(first.check.bind(first), sdk.ClosedError);
  await assert.rejects(first.put("deploy/prod", 3), sdk.StaleFenceError);
});

test("a wait goes on for more than one request, under one id", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  await using holder = await (await mesh.connect(t)).open("holder");
  await using waiter = await (await mesh.connect(t, { server: proxy.url })).open("waiter");
  const held = await holder.acquire("rounds");
  const waiting = waiter.acquire("rounds", { waitMs: Infinity });
  await until("it asks again", () => proxy.requests("lease.acquire").length > 1);
  await held.release();
  await waiting;
  assert.equal(new Set(proxy.requests("lease.acquire")).size, 1);
});

test("tasks of one session take turns at resources that overlap", async (t) => {
  await using session = await (await mesh.connect(t)).open("tasks");
  let inside = 0;
  const enter = async (lease: sdk.Lease): Promise<number> => {
    assert.equal(++inside, 1);
    await lease.put("tasks/a/b", lease.fence);
    inside--;
    return lease.fence;
  };
  const spellings = ["tasks", "./tasks/a", "tasks/a/b/", "tasks"];
  const fences = await Promise.all(spellings.map((path) => session.withLease(path, enter, { waitMs: Infinity })));
  assert.equal(new Set(fences).size, spellings.length);

  await using lease = await session.acquire("tasks/a");
  await using _sibling = await session.acquire("tasks/ab");
  await assert.rejects(session.acquire("tasks"), { name: "HeldError", holder: lease.info });
  await assert.rejects(session.acquire("tasks/a", { shared: true }), sdk.ConflictError);
});

test("slots and readers share a resource", async (t) => {
  const client = await mesh.connect(t);
  await using a = await client.open("a");
  await using b = await client.open("b");
  await using c = await client.open("c");
  assert.equal((await a.acquire("gpu", { slots: 2 })).slot, 0);
  assert.equal((await b.acquire("gpu", { slots: 2 })).slot, 1);
  await assert.rejects(c.acquire("gpu", { slots: 2 }), sdk.HeldError);
  await a.acquire("docs", { shared: true });
  await a.acquire("docs/a", { shared: true });
  await b.acquire("docs", { shared: true });
  await assert.rejects(b.acquire("docs", { shared: true }), sdk.HeldError);
  await assert.rejects(c.acquire("docs"), sdk.HeldError);
});

test("a revoked lease aborts, and leaving its block says so once", async (t) => {
  const client = await mesh.connect(t);
  await using session = await client.open("revoked", BRISK);
  const revoke = async (lease: sdk.Lease): Promise<void> => {
    await client.call("admin.lease.revoke", { fence: lease.fence });
    await aborted(lease.signal);
  };
  await assert.rejects(session.withLease("revoked", revoke), isLost("revoked"));
  for (const looks of [false, true]) {
    await assert.rejects(async () => {
      await using lease = await session.acquire("revoked");
      await revoke(lease);
      if (looks) {
        lease.check();
      }
    }, isLost("revoked"));
  }
});

test("a holder that is cut off is told before its successor starts", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const holder = await (await mesh.connect(t, { server: proxy.url })).open("cut", BRISK);
  await using successor = await (await mesh.connect(t)).open("successor");
  const lease = await holder.acquire("cut");
  const events: string[] = [];
  lease.signal.addEventListener("abort", () => events.push("told"));
  proxy.cut();
  await successor.acquire("cut", { waitMs: Infinity });
  events.push("succeeded");
  assert.deepEqual(events, ["told", "succeeded"]);
  proxy.mend();
  assert.ok((await aborted(holder.signal)) instanceof sdk.NotLiveError);
  isLost("lapsed")(lease.signal.reason);
});

test("a lease outlasts a connection that goes dark", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  await using session = await (await mesh.connect(t, { server: proxy.url })).open("dark", { intervalMs: 2000 });
  await using lease = await session.acquire("dark");
  proxy.darken();
  await until("it beats on a new connection", () => proxy.accepted > 1 && proxy.requests("beat").length > 0);
  await lease.put("dark", 1);
  lease.check();
});

test("an acquire that is aborted after its grant was lost on the way leaves nothing held", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const observer = await mesh.connect(t);
  await using session = await (await mesh.connect(t, { server: proxy.url })).open("quitter");
  void proxy.loseReplyTo("lease.acquire");
  const quit = new AbortController();
  const refused = assert.rejects(session.acquire("quit", { signal: quit.signal }), { name: "AbortError" });
  await until("it is granted", async () => (await holders(observer, "quit")).length > 0);
  quit.abort();
  await refused;
  await until("it is given back", async () => (await holders(observer, "quit")).length === 0);
  await session.acquire("quit");
});

test("a wait that is aborted gives up its place", async (t) => {
  const client = await mesh.connect(t);
  await using holder = await client.open("holder");
  await using waiter = await client.open("waiter");
  const held = await holder.acquire("place");
  const quit = new AbortController();
  const waiting = waiter.acquire("place", { waitMs: Infinity, signal: quit.signal });
  await setImmediate();
  quit.abort();
  await assert.rejects(waiting, { name: "AbortError" });
  await assert.rejects(waiter.acquire("place"), sdk.HeldError); // This waits for the withdrawal.
  await held.release();
  assert.deepEqual(await holders(client, "place"), []);
});

test("a session outlives a restart of the mesh, but a lease that lapsed meanwhile stays lost", async (t) => {
  const own = await new Mesh("--missed-beats", "6").start();
  t.after(() => own.stop());
  await using session = await (await own.connect(t)).open("patient", { intervalMs: 500 });
  const old = await session.acquire("old");
  await own.stop();
  const waiting = session.acquire("new", { waitMs: Infinity });
  isLost("lapsed")(await aborted(old.signal));
  await own.start();
  const fresh = await waiting;
  fresh.check();
  assert.throws(old.check.bind(old), isLost("lapsed"));
  await old.release();
  assert.ok((await session.acquire("old")).fence > fresh.fence);
});
