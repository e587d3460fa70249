import assert from "node:assert/strict";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { inspect } from "node:util";

import * as sdk from "../src/index.js";
import { Mesh, run, temporaryDirectory } from "./support/mesh.js";
import { Proxy } from "./support/proxy.js";
import { aborted, isLost } from "./support/wait.js";

const mesh = await new Mesh("--auth").start();
after(() => mesh.stop());
const alice = await mesh.issue("--agent", "alice");

async function saved(contents: string | Buffer): Promise<string> {
  const path = join(temporaryDirectory(), "file");
  await writeFile(path, contents);
  return path;
}

test("an agent's credentials are enough for leases, work, mail and retirement", async (t) => {
  const operator = await mesh.connect(t, { creds: await mesh.issue("--operator") });
  const client = await mesh.connect(t, { creds: alice });
  await using session = await client.open("alice", { intervalMs: sdk.wire.MAX_INTERVAL_MS });
  await operator.add({ title: "t", key: "t" });
  await session.work("default", async (attempt) => {
    await session.withLease("a", (lease) => attempt.effect("e", () => lease.put("a", 1)));
    await session.send("alice", "to myself");
    const letter = await session.receive();
    await operator.call("admin.session.retire", { session: session.id });
    await aborted(attempt.signal);
    return letter.text;
  });
  assert.equal((await client.call("query.item", { item: "t" })).item.result, "to myself");
});

test("what credentials do not allow is denied at the first try, and the client goes on", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  const client = await mesh.connect(t, { creds: alice, server: proxy.url });
  const allowed = client.call("query.status", {});
  await assert.rejects(client.open("bob"), { name: "DeniedError", message: /may not use muster.default.agent.bob/ });
  await assert.rejects(client.add({ title: "t" }), { code: "denied" });
  await allowed;
  assert.equal(proxy.requests("admin.work.add").length, 1);
});

test("a wrong inbox prefix is denied with advice", async (t) => {
  const client = await mesh.connect(t, { creds: alice, inboxPrefix: "_INBOX_default.bob" });
  await assert.rejects(client.call("query.status", {}), { name: "DeniedError", message: /inboxPrefix/ });
  await assert.rejects(client.open("alice"), { name: "DeniedError", message: /inboxPrefix/ });
  await assert.rejects(mesh.connect(t, { inboxPrefix: "a.>" }), sdk.InvalidError);
});

test("connecting without credentials is denied with advice", async (t) => {
  await assert.rejects(mesh.connect(t), { name: "DeniedError", message: /NATS_CREDS/ });
});

test("the environment names the server, the credentials and the fleet", async (t) => {
  const variables = { NATS_URL: mesh.url, NATS_CREDS: alice, MUSTER_FLEET: "Other", NATS_CA: "" };
  Object.assign(process.env, variables);
  t.after(() => Object.keys(variables).map((name) => Reflect.deleteProperty(process.env, name)));
  await using client = await sdk.connect();
  await assert.rejects(client.call("query.status", {}), /may not use muster\.other\.query\.status/);
});

test("revoked credentials end the client, its sessions and their leases", async (t) => {
  const creds = await mesh.issue("--agent", "doomed");
  const client = await mesh.connect(t, { creds });
  const session = await client.open("doomed");
  const lease = await session.acquire("doomed");
  await mesh.revoke(creds);
  assert.ok((await aborted(session.signal)) instanceof sdk.DeniedError);
  isLost("session_ended")(lease.signal.reason);
  await assert.rejects(client.call("query.status", {}), sdk.DeniedError);
});

test("a renewed credentials file is used at the next reconnect", async (t) => {
  const old = await mesh.issue("--agent", "renewed");
  const creds = await saved(await readFile(old));
  const proxy = await Proxy.start(t, mesh.port);
  const client = await mesh.connect(t, { creds, server: proxy.url });
  await copyFile(await mesh.issue("--agent", "renewed"), creds);
  proxy.cut();
  await mesh.revoke(old);
  await assert.rejects(async () => {
    for (;;) {
      await (await mesh.connect(t, { creds: old })).close();
    }
  }, sdk.DeniedError);
  proxy.mend();
  await client.call("query.status", {});
});

test("a credentials file is read however an editor saved it", async (t) => {
  const text = await readFile(alice, "utf8");
  const lineEnds = ["\r\n", "\r", " \n\n"];
  for (const variant of [`\ufeff${text}`, ...lineEnds.map((end) => text.replaceAll("\n", end).trim())]) {
    const client = await mesh.connect(t, { creds: await saved(variant) });
    await client.call("query.status", {});
  }
});

test("an error about credentials or a URL names the cause and no secret", async (t) => {
  const text = await readFile(alice, "utf8");
  const seed = /^SU\w+/m.exec(text)?.[0] ?? assert.fail("the file has no seed");
  const secret = seed.slice(4, 30);
  const cases: [sdk.ConnectOptions, RegExp][] = [
    [{ creds: text }, /not its contents/],
    [{ cert: text, key: text }, /not its contents/],
    [{ creds: await saved(text.replace(seed, seed.slice(0, -2))) }, /not a NATS credentials file/],
    [{ creds: await saved(Buffer.from(text, "utf16le")) }, /UTF-8/],
    [{ creds: `${alice}.missing` }, /creds\.missing/],
    [{ ca: alice }, /TLS authority in .*creds/],
    [{ cert: alice }, /together/],
    [{ server: `nats://user:${secret}%zz@127.0.0.1:${mesh.port}` }, /escaped/],
    [{ server: `nats://user:${secret}/x@127.0.0.1:${mesh.port}` }, /escaped/],
  ];
  for (const [options, cause] of cases) {
    await assert.rejects(mesh.connect(t, options), (error) => {
      assert.ok(error instanceof sdk.InvalidError);
      assert.match(error.message, cause);
      return !inspect(error).includes(secret);
    });
  }
});

test("a user and a password in the URL are sent to the server", async (t) => {
  const proxy = await Proxy.start(t, mesh.port);
  await assert.rejects(mesh.connect(t, { server: proxy.url.replace("//", "//me:p%40ss@") }), sdk.DeniedError);
  assert.match(proxy.sent, /"user":"me","pass":"p@ss"/);
});

/** Makes a certificate that is its own authority. */
async function certificate(name: string): Promise<{ cert: string; key: string }> {
  const directory = temporaryDirectory();
  const [cert, key] = [join(directory, "cert.pem"), join(directory, "key.pem")];
  const kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=test"];
  await run("openssl", ["req", "-x509", ...kind, "-addext", `subjectAltName=${name}`, "-out", cert, "-keyout", key]);
  return { cert, key };
}

test("TLS checks the server by its address, shows the client's certificate, and is never skipped", async (t) => {
  const [own, theirs] = [await certificate("DNS:client"), await certificate("IP:127.0.0.1")];
  const secured = await new Mesh("--tls-cert", theirs.cert, "--tls-key", theirs.key, "--tls-ca", own.cert).start();
  t.after(() => secured.stop());
  const client = await secured.connect(t, { ...own, ca: theirs.cert });
  await client.call("query.status", {});
  await assert.rejects(secured.connect(t, own), /certificate is not trusted.*NATS_CA/);
  const misnamed = { ...own, ca: theirs.cert, server: `tls://localhost:${secured.port}` };
  await assert.rejects(secured.connect(t, misnamed), sdk.UnavailableError);
  await assert.rejects(mesh.connect(t, { creds: alice, server: mesh.url.replace("nats", "tls") }), /tls/);
});
