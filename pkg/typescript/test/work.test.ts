import assert from "node:assert/strict";
import { after, test, type TestContext } from "node:test";

import * as sdk from "../src/index.js";
import { Mesh } from "./support/mesh.js";
import { Proxy } from "./support/proxy.js";
import { aborted, isLost, until } from "./support/wait.js";

const mesh = await new Mesh().start();
after(() => mesh.stop());

let queues = 0;

/** A worker with a queue of its own and one item in it. */
class Job {
  constructor(
    readonly client: sdk.Client,
    readonly session: sdk.Session,
    readonly queue: string,
  ) {}

  static async add(t: TestContext, spec: Partial<sdk.ItemSpec> = {}): Promise<Job> {
    const client = await mesh.connect(t);
    const queue = `q${++queues}`;
    await client.add({ backoff_ms: 0, ...spec, title: "job", queue, key: queue });
    return new Job(client, await client.open(queue), queue);
  }

  async item(): Promise<sdk.wire.Item> {
    const { item } = await this.client.call("query.item", { item: this.queue });
    return item;
  }

  /** Works until the item is in a state, and returns it. */
  async workUntil(state: sdk.wire.ItemState, handler: sdk.Handler): Promise<sdk.wire.Item> {
    const stop = new AbortController();
    const working = this.session.work(this.queue, handler, { signal: stop.signal });
    await until(`the item is ${state}`, async () => (await this.item()).state === state);
    stop.abort();
    await working;
    return await this.item();
  }
}

function outcomes(item: sdk.wire.Item): (string | undefined)[] {
  return item.attempts.map((attempt) => attempt.outcome);
}

test("what a handler throws fails the attempt, and the next gets its note and completes", async (t) => {
  const job = await Job.add(t);
  const item = await job.workUntil("done", async (attempt) => {
    if (attempt.info.handoff) {
      return `after ${attempt.info.handoff.progress ?? ""}`;
    }
    await attempt.note("half");
    throw new Error('"😀\n'.repeat(5000));
  });
  assert.deepEqual([outcomes(item), item.result], [["failed", "completed"], "after half"]);
  assert.match(item.attempts[0]?.note ?? "", /^"😀\n[^\ufffd]*…$/u);
});

test("a PermanentError fails the item at once", async (t) => {
  const job = await Job.add(t);
  const item = await job.workUntil("failed", () => {
    throw new sdk.PermanentError("no such customer");
  });
  assert.deepEqual([outcomes(item), item.attempts[0]?.note], [["failed"], "no such customer"]);
});

test("a result that the mesh refuses fails the attempt with the cause", async (t) => {
  const job = await Job.add(t, { max_failures: 1 });
  const item = await job.workUntil("failed", () => "x".repeat(sdk.wire.MAX_RESULT_BYTES + 1));
  assert.match(item.attempts[0]?.note ?? "", /result/);
});

test("a parent waits for each round of children once, and then has their results", async (t) => {
  const job = await Job.add(t);
  await job.client.add({ title: "parent", queue: job.queue, key: "parent", after: [job.queue] });
  const stop = new AbortController();
  const handler = async (attempt: sdk.Attempt): Promise<string> => {
    if (attempt.item.key !== "parent") {
      return attempt.item.title.toUpperCase();
    }
    if (attempt.item.attempts.length > 3) {
      stop.abort();
    }
    for (const title of ["a", "b"]) {
      await attempt.add({ title, queue: job.queue, key: `${attempt.item.id}/${title}` });
      await attempt.waitForChildren();
      attempt.check();
    }
    stop.abort();
    return attempt.inputs.map((input) => input.result).join("+");
  };
  await job.session.work(job.queue, handler, { signal: stop.signal });
  const { item } = await job.client.call("query.item", { item: "parent" });
  assert.deepEqual([outcomes(item), item.result], [["waited", "waited", "completed"], "JOB+A+B"]);
});

test("a parent that a failed child woke waits again, and does not go on", async (t) => {
  const job = await Job.add(t);
  const first = await job.session.take(job.queue);
  await first.add({ title: "child", queue: job.queue });
  await first.waitForChildren();
  await (await job.session.take(job.queue)).giveUp("broken");
  const second = await job.session.take(job.queue);
  assert.equal(second.inputs[0]?.state, "failed");
  assert.equal((await second.waitForChildren()).state, "waiting");
});

test("a cancellation aborts the attempt without waiting for a beat", async (t) => {
  const job = await Job.add(t);
  await using session = await job.client.open("rare", { intervalMs: sdk.wire.MAX_INTERVAL_MS });
  await using attempt = await session.take(job.queue);
  await job.client.call("admin.work.cancel", { item: job.queue });
  isLost("revoked")(await aborted(attempt.signal));
  await assert.rejects(attempt.complete(), sdk.StaleFenceError);
  await assert.rejects(attempt.add({ title: "orphan" }), isLost("revoked"));
});

test("an attempt that runs out of time is told, and counts as timed out", async (t) => {
  const job = await Job.add(t, { timeout_ms: 1000, max_failures: 1 });
  let reason: unknown;
  const item = await job.workUntil("failed", async (attempt) => {
    reason = await aborted(attempt.signal);
    attempt.check();
  });
  isLost("timed_out")(reason);
  assert.deepEqual(outcomes(item), ["timed_out"]);
});

test("progress keeps an attempt from stalling between beats", async (t) => {
  const job = await Job.add(t, { stall_ms: 1500, max_failures: 1 });
  await using attempt = await job.session.take(job.queue);
  const end = performance.now() + 2500;
  await until("the limit is well past", () => {
    attempt.progress();
    return performance.now() > end;
  });
  assert.equal((await attempt.complete()).state, "done");
});

test("a spend counts once for each key, and one that reaches the cap ends the attempt", async (t) => {
  const job = await Job.add(t, { max_spend: 10 });
  await using attempt = await job.session.take(job.queue);
  await attempt.spend("first", 6);
  await attempt.spend("first", 6);
  await assert.rejects(attempt.spend("second", 6, { signal: attempt.signal }), isLost("capped"));
  assert.equal((await job.item()).blocked_by, "budget");
});

for (const how of ["aborted", "retired"]) {
  test(`work that is ${how} interrupts its handler, gives the item back and resolves`, async (t) => {
    const job = await Job.add(t);
    const stop = new AbortController();
    const handler = async (attempt: sdk.Attempt): Promise<void> => {
      if (how === "aborted") {
        stop.abort();
      } else {
        await job.client.call("admin.session.retire", { session: job.session.id });
      }
      throw await aborted(attempt.signal);
    };
    await job.session.work(job.queue, handler, { signal: stop.signal });
    const item = await job.item();
    assert.deepEqual([item.state, outcomes(item)], ["ready", ["released"]]);
    assert.equal(job.session.signal.aborted, false);
  });
}

test("a result still counts if work was stopped while the handler ran", async (t) => {
  const job = await Job.add(t);
  const stop = new AbortController();
  const handler = (): string => {
    stop.abort();
    return "finished";
  };
  await job.session.work(job.queue, handler, { signal: stop.signal });
  assert.equal((await job.item()).result, "finished");
});

test("two takes of one session never share an attempt", async (t) => {
  const job = await Job.add(t);
  await job.session.add({ title: "second", queue: job.queue });
  const doOne = async (): Promise<string> => {
    await using attempt = await job.session.take(job.queue);
    await attempt.complete("", { signal: attempt.signal });
    assert.ok(attempt.signal.reason instanceof sdk.ClosedError);
    return attempt.item.title;
  };
  assert.deepEqual(await Promise.all([doOne(), doOne()]), ["job", "second"]);
});

test("a take that is aborted after its item was lost on the way gives that back", async (t) => {
  const job = await Job.add(t);
  const proxy = await Proxy.start(t, mesh.port);
  await using session = await (await mesh.connect(t, { server: proxy.url })).open("quitter");
  void proxy.loseReplyTo("work.take");
  const quit = new AbortController();
  const refused = assert.rejects(session.take(job.queue, { signal: quit.signal }), { name: "AbortError" });
  await until("it is taken", async () => (await job.item()).state === "running");
  quit.abort();
  await refused;
  await until("it is given back", async () => (await job.item()).state === "ready");
  await using attempt = await session.take(job.queue);
  assert.deepEqual(outcomes(attempt.item), ["released", undefined]);
});
