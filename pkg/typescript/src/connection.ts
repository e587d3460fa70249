import assert from "node:assert";

import * as nats from "@nats-io/transport-node";

import { admission } from "./access.js";
import { DeniedError, UnavailableError } from "./errors.js";
import type { ConnectOptions } from "./options.js";
import { abortable, ignore } from "./signals.js";
import { describe } from "./text.js";

/** Its `protocol` and `options` are not the library's public API, which is why package.json names one version. */
export type Connection = nats.NatsConnectionImpl;

/** Notice a dead server within seconds, and never give up. */
const PERSISTENT = {
  name: "muster-client",
  pingInterval: 1000,
  maxPingOut: 2,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 100,
  reconnectJitter: 100,
  reconnectJitterTLS: 200,
  // The library would also give up after two slow handshakes, however far apart.
  ignoreAuthErrorAbort: true,
} satisfies nats.ConnectionOptions;

const FIRST_DIAL_MS = 5000;
const REDIAL_MS = 1000;

/** Connects, or says at once why it cannot. */
export async function dial(options: ConnectOptions): Promise<Connection> {
  options.signal?.throwIfAborted();
  let connection: Connection | undefined;
  const admitted = admission(options, () => connection?.getServer());
  const dialling = reach(admitted);
  try {
    connection = await abortable(dialling, options.signal);
  } catch (error) {
    dialling.then(hangUp, ignore);
    throw error;
  }
  prepareToRedial(connection, admitted.servers);
  return connection;
}

async function reach(admitted: nats.ConnectionOptions): Promise<Connection> {
  const connection = await nats.connect({ ...PERSISTENT, ...admitted, timeout: FIRST_DIAL_MS }).catch(throwExplained);
  assert.ok(connection instanceof nats.NatsConnectionImpl);
  return connection;
}

/** The library forgets for good a server that was down at the first try, and has one timeout for every try. */
function prepareToRedial(connection: Connection, addresses: string[]): void {
  const { options, servers } = connection.protocol;
  options.timeout = REDIAL_MS;
  const known = servers.getServers().map((server) => server.src);
  for (const address of addresses.filter((address) => !known.includes(address))) {
    servers.addServer(address);
  }
}

function throwExplained(cause: unknown): never {
  if (refusesEntry(cause)) {
    throw entryDenied(cause);
  }
  const code = cause instanceof Error && "code" in cause ? String(cause.code) : "";
  const what = /CERT|SIGNATURE/.test(code)
    ? "the server's certificate is not trusted; name its authority with ca or NATS_CA"
    : "cannot reach a NATS server; start one with `muster up`, or name one with server or NATS_URL";
  throw new UnavailableError(`${what} (${describe(cause)})`, { cause });
}

/** Says whether an error is the server's refusal of the credentials themselves. */
export function refusesEntry(error: unknown): boolean {
  const aboutEntry = error instanceof nats.AuthorizationError || error instanceof nats.UserAuthenticationExpiredError;
  return aboutEntry && !/timeout/i.test(error.message);
}

export function entryDenied(cause: unknown): DeniedError {
  return new DeniedError(
    `permission denied: the credentials are missing, wrong, expired or revoked (${describe(cause)}); ` +
      "set creds or NATS_CREDS to a file from: muster creds issue",
    { cause },
  );
}

/**
 * Reconnects, to another server if there is one. The library's own reconnect() first waits for unsent bytes, which a
 * dark connection never takes, and the first time it goes back to the same server.
 */
export function drop(connection: Connection): void {
  const { servers, transport } = connection.protocol;
  if (servers.next() === servers.getCurrentServer()) {
    servers.selectServer();
  }
  transport.close().catch(ignore);
}

/** Closes for good, and also the socket of a handshake under way, which would keep the process alive. */
export async function hangUp(connection: Connection): Promise<void> {
  await connection.close();
  connection.protocol.transport.discard();
}
