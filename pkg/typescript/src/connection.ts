import * as nats from "@nats-io/transport-node";

import { admission } from "./access.js";
import { DeniedError, type MusterError, UnavailableError } from "./errors.js";
import type { ConnectOptions } from "./options.js";
import { abortable, ignore } from "./signals.js";
import { describe } from "./text.js";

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
export async function dial(options: ConnectOptions): Promise<nats.NatsConnection> {
  options.signal?.throwIfAborted();
  let connection: nats.NatsConnection | undefined;
  const admitted = admission(options, () => connection?.getServer());
  const dialling = nats.connect({ ...PERSISTENT, ...admitted, timeout: FIRST_DIAL_MS }).catch((error: unknown) => {
    throw explain(error);
  });
  try {
    connection = await abortable(dialling, options.signal);
  } catch (error) {
    dialling.then(hangUp, ignore);
    throw error;
  }
  protocolOf(connection).options.timeout = REDIAL_MS;
  return connection;
}

function explain(cause: unknown): MusterError {
  if (refusesEntry(cause)) {
    return entryDenied(cause);
  }
  const code = cause instanceof Error && "code" in cause ? String(cause.code) : "";
  const what = /CERT|SIGNATURE/.test(code)
    ? "the server's certificate is not trusted; name its authority with ca or NATS_CA"
    : "cannot reach a NATS server; start one with `muster up`, or name one with server or NATS_URL";
  return new UnavailableError(`${what} (${describe(cause)})`, { cause });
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
export function drop(connection: nats.NatsConnection): void {
  const { servers, transport } = protocolOf(connection);
  if (servers.next() === servers.getCurrentServer()) {
    servers.selectServer();
  }
  transport.close().catch(ignore);
}

/** Closes for good, and also the socket of a handshake under way, which would keep the process alive. */
export async function hangUp(connection: nats.NatsConnection): Promise<void> {
  await connection.close();
  protocolOf(connection).transport.discard();
}

/** This is not the library's public API, which is why package.json names one version of it. */
function protocolOf(connection: nats.NatsConnection): nats.NatsConnectionImpl["protocol"] {
  return (connection as nats.NatsConnectionImpl).protocol;
}
