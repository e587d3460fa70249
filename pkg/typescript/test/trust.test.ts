import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Mesh } from "./support/mesh.js";
import { Proxy } from "./support/proxy.js";
import { aborted, isLost, until } from "./support/wait.js";

const mesh = await new Mesh().start();
after(() => mesh.stop());

const RARE = { intervalMs: 60_000 };

let suspended = 0;
const realNow = Date.now.bind(Date);
Date.now = () => realNow() + suspended;

/** Moves the wall clock alone, as a suspend does. The mesh's clocks stay as they are. */
function suspend(ms: number): void {
  suspended += ms;
}

test("a suspend aborts a lease's signal without a look at it", async (t) => {
  await using session = await (await mesh.connect(t)).open("sleeper", RARE);
  const lease = await session.acquire("sleeper");
  const lost = aborted(lease.signal);
  suspend(session.info.grace_ms);
  isLost("lapsed")(await lost);
});

test("trust lasts nine tenths of the grace from the sending of a beat, however late its answer", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const client = await mesh.connect(t, { server: proxy.url });
  await using session = await client.open("slow", RARE);
  const lease = await session.acquire("slow");
  const delayMs = 1000;
  proxy.relay = (text) => {
    suspend(text.includes(".beat ") ? delayMs : 0);
    return text;
  };
  suspend(30_000);
  await client.call("admin.session.retire", { session: session.id }); // A beat's answer brings the news.
  await aborted(session.untilRetired);

  suspend(session.info.grace_ms * 0.9 - delayMs - 20_000);
  lease.check();
  suspend(20_000 + 10);
  assert.throws(lease.check.bind(lease), isLost("lapsed"));
});

test("a lease that is granted after an outage is handed over only once a beat is answered", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const client = await mesh.connect(t, { server: proxy.url });
  await using session = await client.open("unheard", RARE);
  proxy.relay = (text) => text.replaceAll(".beat ", ".none ");
  suspend(session.info.grace_ms);
  const handedOver = t.mock.fn();
  const acquiring = session.acquire("unheard").finally(handedOver);
  await until("it is granted", async () => (await client.call("query.holder", { resource: "unheard" })).leases[0]);
  const beats = proxy.requests("beat").length;
  await until("it beats again", () => proxy.requests("beat").length > beats);
  assert.equal(handedOver.mock.callCount(), 0);
  proxy.relay = undefined;
  (await acquiring).check();
});
