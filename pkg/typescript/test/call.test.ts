import assert from "node:assert/strict";
import { after, test } from "node:test";

import * as sdk from "../src/index.js";
import { Mesh } from "./support/mesh.js";
import { Proxy } from "./support/proxy.js";
import { until } from "./support/wait.js";

const mesh = await new Mesh().start();
after(() => mesh.stop());

test("a refusal is an error of its code's class, with the mesh's details", async (t) => {
  const client = await mesh.connect(t);
  await assert.rejects(client.call("query.item", { item: "nothing" }), sdk.NotFoundError);
  await assert.rejects(client.add({ title: "x".repeat(sdk.wire.MAX_TITLE_BYTES + 1) }), sdk.TooLargeError);
  await assert.rejects(client.call("admin.lease.revoke", { fence: 1 }), {
    name: "StaleFenceError",
    code: "stale_fence",
  });
  await client.call("admin.agent.freeze", { agent: "Iced" });
  await assert.rejects(client.open("iced"), sdk.FrozenError);

  await using owner = await client.open("owner");
  await using other = await client.open("other");
  await owner.call("agent.claim.take", { resources: ["mine"] });
  await assert.rejects(other.acquire("mine/a"), (e) => e instanceof sdk.ClaimedError && e.holder?.agent === "owner");
  const { item } = await owner.add({ title: "t", queue: "mine" });
  await assert.rejects(other.call("agent.work.cancel", { item: item.id }), sdk.DeniedError);
});

test("an order about a session that has ended does not end the one that gives it", async (t) => {
  const client = await mesh.connect(t);
  await using lead = await client.open("lead");
  const child = await client.open("child", { parent: lead.id });
  await child.close();
  await assert.rejects(lead.call("agent.session.kill", { target: child.id }), sdk.MusterError);
  assert.equal(lead.signal.aborted, false);
});

test("requests and replies are typed by their endpoint", async (t) => {
  const client = await mesh.connect(t);
  const { session } = await client.call("agent.session.open", {}, { agent: "typed" });
  const fence: number = session.serial;
  assert.ok(fence > 0);
  // @ts-expect-error -- The field is unknown.
  await assert.rejects(client.call("query.item", { itme: "x" }), /itme/);
  // @ts-expect-error -- An agent's endpoint needs an agent.
  await assert.rejects(client.call("agent.session.open", {}), /agent name undefined/);
  // @ts-expect-error -- There is no such endpoint.
  await assert.rejects(client.call("query.>", {}), /is no endpoint/);
});

test("names are lowered in a request's fields", async (t) => {
  const client = await mesh.connect(t);
  const { item } = await client.add({ title: "Title", queue: "Mixed", assignee: "Bob" });
  assert.deepEqual([item.title, item.queue, item.assignee], ["Title", "mixed", "bob"]);
});

test("bad input is refused by name, and nothing is sent", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const client = await mesh.connect(t, { server: proxy.url });
  await using session = await client.open("strict", { intervalMs: 60_000 });
  const loop: Record<string, unknown> = {};
  loop.self = loop;
  proxy.sent = "";
  for (const name of ["", "a.b", "a b", "*", ">", "a\n", "\u212a", "-a", "a".repeat(65)]) {
    await assert.rejects(client.open(name), { code: "invalid", message: /^agent name/ });
    await assert.rejects(session.take(name), { code: "invalid", message: /^queue name/ });
  }
  await assert.rejects(sdk.connect({ server: proxy.url, fleet: "a.b" }), /fleet name 'a.b'/);
  await assert.rejects(client.open("a", { intervalMs: NaN }), /'interval_ms' is NaN/);
  await assert.rejects(session.acquire("a", { waitMs: NaN }), /waitMs must be/);
  await assert.rejects(session.acquire("a/../b"), /resource 'a\/..\/b'/);
  await assert.rejects(session.acquire([]), /from 1 to 1000 resources/);
  await assert.rejects(session.close({ exitCode: 0.5 }), /exitCode/);
  await assert.rejects(session.call("agent.record.put", { fence: 1, resource: "a", value: loop }), /as JSON/);
  await assert.rejects(session.send("a", "x".repeat(sdk.wire.MAX_BODY_BYTES)), sdk.TooLargeError);
  await assert.rejects(session.send("a", "x", { signal: AbortSignal.abort("no") }), (reason) => reason === "no");
  await client.call("query.status", {});
  assert.deepEqual(proxy.requests(""), ["{}"]);
});

test("a request whose reply is lost is sent again as it was, and applied once", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const client = await mesh.connect(t, { server: proxy.url });
  void proxy.loseReplyTo("admin.work.add");
  const { item } = await client.add({ title: "once", queue: "once" });
  const copies = proxy.requests("admin.work.add");
  assert.ok(copies.length > 1);
  assert.equal(new Set(copies).size, 1);
  const { items } = await client.call("query.items", { queue: "once" });
  assert.deepEqual(
    items.map(({ id }) => id),
    [item.id],
  );
});

test("retries stop within a minute, counting a suspend, and the error names the cause", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const client = await mesh.connect(t, { server: proxy.url, fleet: "absent" });
  const adding = client.add({ title: "t" });
  await until("it has asked twice", () => proxy.requests("admin.work.add").length > 1);
  const woken = Date.now() + 60_000;
  t.mock.method(Date, "now", () => woken);
  await assert.rejects(adding, {
    name: "UnavailableError",
    message: /no mesh serves admin.work.add for fleet "absent"/,
  });
});

test("a request that was given up during an outage is not sent after it", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const client = await mesh.connect(t, { server: proxy.url });
  proxy.cut();
  proxy.admits = "holding";
  await until("it dials again", () => proxy.accepted > 1);
  await assert.rejects(client.add({ title: "stale" }, { signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
  proxy.mend();
  await client.call("query.status", {});
  assert.deepEqual(proxy.requests("admin.work.add"), []);
});

test("a dark connection is left, even with more unsent than its buffers hold", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const client = await mesh.connect(t, { server: proxy.url });
  proxy.darken();
  const flood = new AbortController();
  const request = { item: "x".repeat(250_000) };
  const calls = Array.from({ length: 64 }, () => client.call("query.item", request, { signal: flood.signal }));
  flood.abort();
  await Promise.allSettled(calls);
  await client.call("query.status", {}, { signal: AbortSignal.timeout(20_000) });
  assert.ok(proxy.accepted > 1);
});

test("a server of a cluster that answers pings but has no mesh behind it is left for another", async (t) => {
  const island = await new Mesh("--fleet", "elsewhere").start();
  t.after(() => island.stop());
  const cutOff = await Proxy.start(t, island.port);
  const good = await Proxy.start(t, mesh.port);
  cutOff.inCluster = true;
  good.cut();
  // The order is random, and the hard case is that in which the good one was tried and found down.
  const client = await until("it has tried both", async () => {
    cutOff.accepted = 0;
    const candidate = await mesh.connect(t, { server: `${cutOff.url}, ${good.url}` });
    return good.accepted > 0 ? candidate : undefined;
  });
  good.mend();
  await client.call("query.status", {}, { signal: AbortSignal.timeout(20_000) });
  assert.ok(cutOff.requests("query.status").length > 0);
  assert.equal(cutOff.accepted, 1, "it went back to the server that it was leaving");
});

test("a server that is not there is an error that says what to do", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  proxy.cut();
  await assert.rejects(sdk.connect({ server: proxy.url }), { name: "UnavailableError", message: /muster up/ });
});
