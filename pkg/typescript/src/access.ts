import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { checkServerIdentity, createSecureContext, type PeerCertificate } from "node:tls";

import type { ConnectionOptions, TlsOptions } from "@nats-io/transport-node";

import { Credentials } from "./credentials.js";
import { InvalidError } from "./errors.js";
import type { ConnectOptions } from "./options.js";
import { describe, quote } from "./text.js";

const DEFAULT_SERVER = "nats://127.0.0.1:4222";

/** Returns an option, or else its variable. An empty one is absent. */
export function setting(given: string | undefined, variable: string): string | undefined {
  return [given, process.env[variable]].find(Boolean);
}

/**
 * Returns what lets a client into its servers. It reads the files, and names the one that is at fault.
 * `dialled` gives the address of the server that a reconnect has chosen.
 */
export function admission(
  options: ConnectOptions,
  dialled: () => string | undefined,
): ConnectionOptions & { servers: string[] } {
  const servers = (setting(options.server, "NATS_URL") ?? DEFAULT_SERVER).split(",").map(parseServer);
  const path = setting(options.creds, "NATS_CREDS");
  const credentials = path === undefined ? undefined : new Credentials(path);
  const inboxPrefix = setting(options.inboxPrefix, "MUSTER_INBOX_PREFIX") ?? credentials?.inboxPrefix ?? "_INBOX";
  if (!/^[^\s.*>]+(\.[^\s.*>]+)*$/.test(inboxPrefix)) {
    throw new InvalidError(`the inbox prefix ${quote(inboxPrefix)} must be a NATS subject with no wildcard`);
  }
  const files = tlsFiles(options);
  const secure = Object.keys(files).length > 0 || servers.some((server) => server.scheme === "tls:");
  // The library would check the certificate of a server that it knows by its IP address against "localhost".
  const identify = (_name: string, certificate: PeerCertificate): Error | undefined => {
    const addresses = [...servers.map((server) => server.address), dialled()].filter((a) => a !== undefined);
    const faults = addresses.map((address) => checkServerIdentity(hostOf(address), certificate));
    return faults.includes(undefined) ? undefined : faults[0];
  };
  return {
    servers: servers.map((server) => server.address),
    inboxPrefix,
    ...servers.find((server) => server.login)?.login,
    ...(credentials && { authenticator: credentials.authenticate }),
    ...(secure && { tls: { ...files, checkServerIdentity: identify } as TlsOptions }),
  };
}

interface Server {
  scheme: string;
  address: string;
  login: { user: string; pass: string } | { token: string } | undefined;
}

/** Its error never quotes the URL, which may hold a password. */
function parseServer(text: string): Server {
  const fault = new InvalidError(
    "a server must be a URL such as nats://host:4222 or tls://host:4222, " +
      "with any special character of a password escaped as %XX",
  );
  let url, user, pass;
  try {
    url = new URL(text.includes("://") ? text.trim() : `nats://${text.trim()}`);
    [user, pass] = [decodeURIComponent(url.username), decodeURIComponent(url.password)];
  } catch {
    throw fault;
  }
  if (
    !["nats:", "tls:"].includes(url.protocol) ||
    url.host === "" ||
    url.pathname.length > 1 ||
    url.search ||
    url.hash
  ) {
    throw fault;
  }
  const login = pass ? { user, pass } : { token: user };
  return { scheme: url.protocol, address: url.host, login: user ? login : undefined };
}

function hostOf(address: string): string {
  return new URL(`nats://${address}`).hostname.replace(/^\[|\]$/g, "");
}

/** The library reads the files again for each connection, so renewed ones need no restart. */
function tlsFiles(options: ConnectOptions): TlsOptions {
  const caFile = setting(options.ca, "NATS_CA");
  const certFile = setting(options.cert, "NATS_CERT");
  const keyFile = setting(options.key, "NATS_KEY");
  if ([caFile, certFile, keyFile].some((path) => path?.includes("-----BEGIN"))) {
    throw new InvalidError("give the path of a TLS certificate or key, not its contents");
  }
  if ((certFile === undefined) !== (keyFile === undefined)) {
    throw new InvalidError("give a TLS certificate and its key together");
  }
  const files: TlsOptions = {};
  if (caFile) {
    mustLoad(`the TLS authority in ${caFile}`, () => new X509Certificate(readFileSync(caFile)));
    files.caFile = caFile;
  }
  if (certFile && keyFile) {
    mustLoad(`the TLS certificate in ${certFile} with the key in ${keyFile}`, () =>
      createSecureContext({ cert: readFileSync(certFile), key: readFileSync(keyFile) }),
    );
    files.certFile = certFile;
    files.keyFile = keyFile;
  }
  return files;
}

function mustLoad(what: string, load: () => unknown): void {
  try {
    load();
  } catch (cause) {
    throw new InvalidError(`cannot load ${what}, which must be PEM: ${describe(cause)}`, { cause });
  }
}
