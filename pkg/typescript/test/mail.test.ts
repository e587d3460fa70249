import assert from "node:assert/strict";
import { after, test } from "node:test";

import * as sdk from "../src/index.js";
import { Mesh } from "./support/mesh.js";
import { Proxy } from "./support/proxy.js";
import { until } from "./support/wait.js";

const mesh = await new Mesh().start();
after(() => mesh.stop());

test("a message is received until it is answered, and the answer reaches its sender", async (t) => {
  const client = await mesh.connect(t);
  await using alice = await client.open("alice");
  await using bob = await client.open("bob");
  const receiving = bob.receive();
  await alice.send("Bob", "ping\r\n😀");
  const letter = await receiving;
  assert.deepEqual([letter.from, letter.text], ["alice", "ping\r\n😀"]);
  assert.equal((await bob.receive()).id, letter.id);
  await bob.reply(letter.id, "cannot", { failed: true });
  await assert.rejects(bob.reply(letter.id, "twice"), sdk.ConflictError);
  const answer = await alice.receive();
  assert.deepEqual([answer.text, answer.reply_to, answer.failed], ["cannot", letter.id, true]);
});

test("ask returns the answer, and keeps it from the inbox", async (t) => {
  const client = await mesh.connect(t);
  await using asker = await client.open("asker");
  await using oracle = await client.open("oracle");
  const asking = asker.ask("oracle", "why?");
  await oracle.reply((await oracle.receive()).id, "because");
  assert.equal((await asking).reply?.text, "because");
  const { messages } = await client.call("admin.inbox.list", { to: "asker", states: ["pending"] });
  assert.deepEqual(messages, []);
});

test("accepting or dismissing a message lets the next come, and one to requeue outlives the session", async (t) => {
  const client = await mesh.connect(t);
  await using sender = await client.open("sender");
  const first = await client.open("reader");
  for (const text of ["1", "2", "3"]) {
    await sender.send("reader", text);
  }
  await first.dismiss((await first.receive()).id);
  await first.accept((await first.receive()).id, { requeue: true });
  await first.accept((await first.receive()).id);
  await first.close();
  await using second = await client.open("reader");
  assert.equal((await second.receive()).text, "2");
});

test("receive waits through a cut connection", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  await using listener = await (await mesh.connect(t, { server: proxy.url })).open("listener");
  await using sender = await (await mesh.connect(t)).open("sender");
  const receiving = listener.receive();
  await until("it listens", () => proxy.requests("inbox.receive").length > 0);
  proxy.cut();
  await sender.send("listener", "meanwhile", { fyi: true });
  proxy.mend();
  assert.equal((await receiving).text, "meanwhile");
});
