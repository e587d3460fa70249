import assert from "node:assert/strict";
import { after, test } from "node:test";

import * as sdk from "../src/index.js";
import { Mesh } from "./support/mesh.js";
import { Program } from "./support/program.js";
import { block, BRISK, isLost } from "./support/wait.js";

const mesh = await new Mesh().start();
after(() => mesh.stop());

test("after the event loop was blocked past the grace, the first look at a lease says that it is lost", async (t) => {
  const client = await mesh.connect(t);
  const looks: ((lease: sdk.Lease, kept: AbortSignal) => unknown)[] = [
    (lease) => lease.signal.aborted,
    (_, kept) => kept.aborted,
    (_, kept) => isLost("lapsed")(kept.reason),
    (_, kept) =>
      throws(() => {
        kept.throwIfAborted();
      }),
    (lease) => throws(lease.check.bind(lease)),
  ];
  // Each look has a session of its own, so that none does another's work.
  const cases = await Promise.all(
    looks.map(async (look, i) => {
      const session = await client.open("blocked", BRISK);
      const lease = await session.acquire(`blocked/${i}`);
      return { look, session, lease, kept: lease.signal };
    }),
  );
  block(Math.max(...cases.map(({ session }) => session.info.grace_ms)));
  assert.deepEqual(
    cases.map(({ look, lease, kept }) => look(lease, kept)),
    looks.map(() => true),
  );
});

function throws(look: () => unknown): boolean {
  assert.throws(look, isLost("lapsed"));
  return true;
}

test("a handler that blocks until its item is another's can neither perform an effect nor complete", async (t) => {
  const client = await mesh.connect(t);
  await client.add({ title: "t", queue: "blocked", key: "blocked" });
  const program = Program.script(
    mesh.url,
    `import { execFileSync } from "node:child_process";
    const client = await sdk.connect({ server });
    const session = await client.open("blocker", { intervalMs: 700 });
    await session.work("blocked", async (attempt) => {
      console.log("blocking");
      const wait = ["work", "await", "--server", server, "blocked"];
      execFileSync(${JSON.stringify(Mesh.binary)}, wait, { stdio: "ignore" });
      await attempt.effect("late", () => console.log("performed")).catch((error) => console.log(error.why));
      await attempt.complete("late").catch((error) => console.log(error.code));
    }).catch((error) => console.log(error.reason));
    await client.close();`,
  );
  t.after(() => program.kill());
  await program.prints(/blocking/);
  await using successor = await client.open("successor");
  const attempt = await successor.take("blocked");
  await attempt.complete("in time");
  await program.exits(0);
  assert.equal(program.output, "blocking\nlapsed\nnot_live\nabandoned\n");
  const { item, effects } = await client.call("query.item", { item: "blocked" });
  assert.deepEqual([item.result, effects], ["in time", []]);
});

test("leave to act that is read only after a block is not used", async (t) => {
  const client = await mesh.connect(t);
  await using session = await client.open("slow");
  await client.add({ title: "t", queue: "slow", timeout_ms: 1000 });
  await using attempt = await session.take("slow");
  const effect = attempt.effect("late", () => assert.fail("it was performed"));
  await Promise.resolve(); // The request is written.
  block(attempt.leftMs + 1);
  await assert.rejects(effect, isLost("timed_out"));
});

test("a block that is shorter than the grace loses nothing", async (t) => {
  await using session = await (await mesh.connect(t)).open("brief", { intervalMs: 2000 });
  await using lease = await session.acquire("brief");
  const writing = lease.put("brief", 1);
  await Promise.resolve();
  block(2200);
  assert.equal((await writing).version, 1);
  lease.check();
});
