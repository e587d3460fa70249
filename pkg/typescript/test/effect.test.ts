import assert from "node:assert/strict";
import { after, test, type TestContext } from "node:test";

import * as sdk from "../src/index.js";
import { Mesh } from "./support/mesh.js";
import { Program } from "./support/program.js";
import { Proxy } from "./support/proxy.js";

const mesh = await new Mesh().start();
after(() => mesh.stop());

let queues = 0;

function never(): never {
  assert.fail("it was called");
}

/** Returns the second attempt at an item, whose first was given back after `first`. */
async function secondAttempt(t: TestContext, first: (attempt: sdk.Attempt) => Promise<unknown>): Promise<sdk.Attempt> {
  const queue = `q${++queues}`;
  const session = await (await mesh.connect(t)).open(queue);
  await session.add({ title: "t", queue });
  const attempt = await session.take(queue);
  await first(attempt);
  await attempt.release();
  return await session.take(queue);
}

/** Leaves the effect "charge" with an unknown outcome. */
async function doubt(attempt: sdk.Attempt): Promise<void> {
  await assert.rejects(
    attempt.effect("charge", () => Promise.reject(new Error("timeout"))),
    /timeout/,
  );
}

test("a committed effect gives its receipt to later attempts, cut if it was too long", async (t) => {
  let receipt = "";
  const attempt = await secondAttempt(t, async (first) => {
    receipt = await first.effect("charge", () => "r".repeat(sdk.wire.MAX_RECEIPT_BYTES + 1));
  });
  assert.match(receipt, /^r+…$/);
  assert.equal(await attempt.effect("charge", never, { check: never }), receipt);
  await assert.rejects(attempt.effect("charge", never, { intent: "another" }), sdk.ConflictError);
});

test("an unknown effect that its check finds is not performed again", async (t) => {
  const attempt = await secondAttempt(t, doubt);
  assert.equal(await attempt.effect("charge", never, { check: () => "found" }), "found");
  assert.equal((await attempt.complete()).state, "done");
});

test("an unknown effect that its check rules out is performed", async (t) => {
  const attempt = await secondAttempt(t, doubt);
  assert.equal(await attempt.effect("charge", () => "fresh", { check: () => null }), "fresh");
});

test("an unknown effect that nothing decides is left to a person", async (t) => {
  const attempt = await secondAttempt(t, doubt);
  const unknown = (error: unknown): boolean => error instanceof sdk.ConflictError && error.effect?.state === "unknown";
  await assert.rejects(attempt.effect("charge", never), unknown);
  await assert.rejects(attempt.effect("another", never, { check: never }), unknown);
  await assert.rejects(attempt.effect("charge", never, { check: () => Promise.reject(new Error("down")) }), /down/);
  await assert.rejects(attempt.effect("charge", never, { check: () => "" }), /returned ''/);
  // @ts-expect-error -- It forgets to return.
  await assert.rejects(attempt.effect("charge", never, { check: () => undefined }), /returned undefined/);
  await assert.rejects(attempt.complete(), unknown);
  assert.equal((await attempt.wait({ effect: true })).waiting_for, "effect");
});

test("an action that did not start is performed again without a check", async (t) => {
  const refused = (): Promise<never> => Promise.reject(new sdk.NotStartedError("refused"));
  const attempt = await secondAttempt(t, (first) => assert.rejects(first.effect("charge", refused), /refused/));
  assert.equal(await attempt.effect("charge", () => "second"), "second");
});

test("two tasks that begin one effect together perform it once", async (t) => {
  const attempt = await secondAttempt(t, () => Promise.resolve());
  const perform = t.mock.fn();
  await Promise.allSettled([attempt.effect("charge", perform), attempt.effect("charge", perform, { check: never })]);
  assert.equal(perform.mock.callCount(), 1);
});

test("an effect is performed once though the replies to its begin and its settle are lost", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  await using session = await (await mesh.connect(t, { server: proxy.url })).open("lossy");
  await session.add({ title: "t", queue: "lossy" });
  await using attempt = await session.take("lossy");
  const perform = t.mock.fn(() => {
    void proxy.loseReplyTo("effect.settle");
    return "receipt";
  });
  void proxy.loseReplyTo("effect.begin");
  assert.equal(await attempt.effect("charge", perform), "receipt");
  assert.equal(perform.mock.callCount(), 1);
  assert.ok(proxy.requests("effect.begin").length > 1 && proxy.requests("effect.settle").length > 1);
});

test("the effect of a worker that was killed in the act is read back", async (t) => {
  const client = await mesh.connect(t);
  await client.add({ title: "t", queue: "killed" });
  const worker = Program.script(
    mesh.url,
    `const session = await (await sdk.connect({ server })).open("victim", { intervalMs: 700 });
    const hang = () => new Promise(() => console.log("charged"));
    await session.work("killed", (attempt) => attempt.effect("charge", hang));`,
  );
  await worker.prints(/charged/);
  await worker.kill();
  await using session = await client.open("heir");
  await using attempt = await session.take("killed");
  assert.equal(await attempt.effect("charge", never, { check: () => worker.output.trim() }), "charged");
});
