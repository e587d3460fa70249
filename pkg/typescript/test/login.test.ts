import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { inspect } from "node:util";

import { nkeys } from "@nats-io/transport-node";

import * as sdk from "../src/index.js";
import { certificate, saved, startNats } from "./support/mesh.js";

const pair = nkeys.createUser();
const seed = Buffer.from(pair.getSeed()).toString();
const nkey = await saved(`\ufeff# A comment\r\n${seed}\r\n`);
const USERS = `authorization { users: [{ user: me, password: "p@ss" }, { nkey: ${pair.getPublicKey()} }] }`;

/** Connects and hangs up, with some variables set meanwhile. */
async function enter(variables: Record<string, string>, options: sdk.ConnectOptions): Promise<void> {
  Object.assign(process.env, variables);
  try {
    await (await sdk.connect(options)).close();
  } finally {
    Object.keys(variables).forEach((name) => Reflect.deleteProperty(process.env, name));
  }
}

test("a user or an NKey comes whole from the options, or else from the environment", async (t) => {
  const server = await startNats(t, USERS);
  const right = { NATS_USER: "me", NATS_PASSWORD: "p@ss" };
  const wrong = { NATS_USER: "me", NATS_PASSWORD: "guess" };
  await enter({ ...right, NATS_CREDS: "", NATS_NKEY: "/no/such/file" }, { server });
  await enter({ NATS_NKEY: nkey, NATS_USER: "" }, { server });
  await enter({ ...wrong, NATS_CREDS: "/no/such/file" }, { server, user: "me", password: "p@ss" });
  await enter(wrong, { server, nkey });
  await enter(wrong, { server: `${server.replace("//", "//me:p%40ss@")},` });
  await assert.rejects(enter(wrong, { server }), { name: "DeniedError", message: /user, token or NKey/ });
  await assert.rejects(enter(right, { server, user: "me" }), /has no password/);
});

test("a token is an option, a variable, or a user with no password", async (t) => {
  const server = await startNats(t, "authorization { token: open }");
  await enter({ NATS_TOKEN: "guess" }, { server, token: "open" });
  await enter({ NATS_TOKEN: "open" }, { server });
  await enter({ NATS_USER: "open" }, { server });
  await assert.rejects(enter({ NATS_TOKEN: "guess" }, { server }), sdk.DeniedError);
});

test("an error about an NKey names the cause and not the seed", async (t) => {
  const server = await startNats(t, USERS);
  const cases: [string, RegExp][] = [
    [seed, /not the seed/],
    [`${nkey}.missing`, /file\.missing/],
    [await saved(seed.slice(0, -1)), /seed of a user's NKey/],
  ];
  for (const [given, cause] of cases) {
    await assert.rejects(enter({ NATS_NKEY: given }, { server }), (error) => {
      assert.ok(error instanceof sdk.InvalidError);
      assert.match(error.message, cause);
      return !inspect(error).includes(seed.slice(4, 30));
    });
  }
});

async function startTlsFirst(t: TestContext): Promise<{ server: string; ca: string }> {
  const { cert, key } = await certificate("IP:127.0.0.1");
  const files = `cert_file: ${JSON.stringify(cert)}, key_file: ${JSON.stringify(key)}`;
  return { server: await startNats(t, `tls { ${files}, handshake_first: true, timeout: 30 }`), ca: cert };
}

test("TLS can start before the server's greeting", async (t) => {
  const { server, ca } = await startTlsFirst(t);
  await enter({ MUSTER_TLS_FIRST: "true" }, { server, ca });
  await enter({ MUSTER_TLS_FIRST: "0" }, { server, ca, tlsFirst: true });
  await assert.rejects(enter({ MUSTER_TLS_FIRST: "true" }, { server }), /certificate is not trusted/);
  await assert.rejects(enter({ MUSTER_TLS_FIRST: "yes" }, { server, ca }), /must be true or false/);
});

test("a context that would name the server is refused, not passed over", async (t) => {
  // The file is missing, so that nothing is dialled whatever becomes of the context.
  await assert.rejects(enter({ MUSTER_CONTEXT: "prod" }, { creds: "/no/such/file" }), /MUSTER_CONTEXT.*NATS_URL/);
  await enter({ MUSTER_CONTEXT: "prod" }, { server: await startNats(t, "") });
});
