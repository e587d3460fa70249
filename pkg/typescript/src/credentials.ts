import { readFileSync } from "node:fs";

import { type Authenticator, jwtAuthenticator } from "@nats-io/transport-node";

import { InvalidError } from "./errors.js";
import { describe } from "./text.js";

interface Contents {
  authenticator: Authenticator;
  allowed: string[];
}

/** A NATS credentials file. No error quotes it. */
export class Credentials {
  /** The prefix of the replies that the file may listen to, if it is confined to one. */
  readonly inboxPrefix: string | undefined;
  readonly #path: string;
  #contents: Contents;

  constructor(path: string) {
    if (path.includes("-----BEGIN")) {
      throw new InvalidError("give the path of a credentials file, not its contents");
    }
    this.#path = path;
    this.#contents = read(path);
    this.inboxPrefix = this.#contents.allowed.find((subject) => /^_INBOX_[^*]*\.>$/.test(subject))?.slice(0, -2);
  }

  /** Reads the file again for each connection, so that renewed credentials need no restart. */
  readonly authenticate: Authenticator = (nonce) => {
    try {
      this.#contents = read(this.#path);
    } catch {
      // It may be half written, and an error here would stop the reconnecting for good.
    }
    return this.#contents.authenticator(nonce);
  };
}

function read(path: string): Contents {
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
    return { authenticator, allowed: claims.nats.sub?.allow ?? [] };
  } catch {
    throw new InvalidError(
      `${path} is not a NATS credentials file, which is UTF-8 text with a user's JWT and seed; ` +
        "make one with: muster creds issue",
    );
  }
}
