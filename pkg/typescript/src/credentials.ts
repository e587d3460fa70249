import { readFileSync } from "node:fs";

import { type Authenticator, jwtAuthenticator } from "@nats-io/transport-node";

import { InvalidError } from "./errors.js";
import { describe } from "./text.js";

/** What a NATS credentials file gives. */
export interface Credentials {
  authenticator: Authenticator;
  /** The prefix of the replies that the file may listen to, if it is confined to one. */
  inboxPrefix: string | undefined;
}

/** Reads a NATS credentials file. No error quotes it. */
export function readCredentials(path: string): Credentials {
  if (path.includes("-----BEGIN")) {
    throw new InvalidError("give the path of a credentials file, not its contents");
  }
  return { ...read(path), authenticator: renewing(() => read(path).authenticator) };
}

/** Loads now, and again for each connection, so that a renewed file needs no restart. */
export function renewing(load: () => Authenticator): Authenticator {
  let authenticate = load();
  return (nonce) => {
    try {
      authenticate = load();
    } catch {
      // It may be half written, and an error here would stop the reconnecting for good.
    }
    return authenticate(nonce);
  };
}

function read(path: string): Credentials {
  let text;
  try {
    text = readFileSync(path, "utf8");
  } catch (cause) {
    throw new InvalidError(`cannot read the credentials: ${describe(cause)}`, { cause });
  }
  try {
    const [jwt = "", seed = ""] = Array.from(text.matchAll(/-{3}BEGIN [A-Z ]+-+\s*(\S+)/g), (match) => match[1]);
    const payload = Buffer.from(jwt.split(".")[1] ?? "", "base64url").toString();
    const claims = JSON.parse(payload) as { nats: { sub?: { allow?: string[] } } };
    const authenticator = jwtAuthenticator(jwt, Buffer.from(seed));
    authenticator(); // It throws if the seed is none.
    const inboxes = claims.nats.sub?.allow?.find((subject) => /^_INBOX_[^*]*\.>$/.test(subject));
    return { authenticator, inboxPrefix: inboxes?.slice(0, -2) };
  } catch {
    throw new InvalidError(
      `${path} is not a NATS credentials file, which is UTF-8 text with a user's JWT and seed; ` +
        "make one with: muster creds issue",
    );
  }
}
