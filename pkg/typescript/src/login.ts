import { readFileSync } from "node:fs";

import { type Authenticator, type ConnectionOptions, nkeyAuthenticator } from "@nats-io/transport-node";

import { renewing } from "./credentials.js";
import { InvalidError } from "./errors.js";
import type { ConnectOptions } from "./options.js";
import { describe } from "./text.js";

/** Who a client is. An empty field is absent. */
export type Identity = Pick<ConnectOptions, "creds" | "user" | "password" | "token" | "nkey">;

const USER_SEED = /\bSU[A-Z2-7]{56}\b/;

/** Returns the options' credential, or else the environment's. It comes whole from one of them. */
export function identityOf(options: Identity): Identity {
  if ([options.creds, options.user, options.token, options.nkey].some(Boolean)) {
    return options;
  }
  const { NATS_CREDS: creds, NATS_USER: user, NATS_PASSWORD: password, NATS_NKEY: nkey } = process.env;
  // A user with no password is a token, as the nats command has it.
  return user && !password
    ? { creds, nkey, token: user }
    : { creds, user, password, nkey, token: process.env.NATS_TOKEN };
}

/** Chooses as the nats command does: a user before an NKey, and a token beside either. */
export function login({ user, password, token, nkey }: Identity): Omit<ConnectionOptions, "servers"> {
  const beside = token ? { token } : {};
  if (user && !password) {
    throw new InvalidError("the NATS user has no password; give both, or set NATS_USER and NATS_PASSWORD");
  }
  if (user && password) {
    return { ...beside, user, pass: password };
  }
  return nkey ? { ...beside, authenticator: renewing(() => readNKey(nkey)) } : beside;
}

/** Its error never quotes the seed, even if that was given in place of its path. */
function readNKey(path: string): Authenticator {
  if (USER_SEED.test(path)) {
    throw new InvalidError("give the path of a file with the NKey's seed, not the seed");
  }
  let text;
  try {
    text = readFileSync(path, "utf8");
  } catch (cause) {
    throw new InvalidError(`cannot read the NKey: ${describe(cause)}`, { cause });
  }
  try {
    const authenticator = nkeyAuthenticator(Buffer.from(USER_SEED.exec(text)?.[0] ?? ""));
    authenticator(); // It throws if the seed is none.
    return authenticator;
  } catch {
    throw new InvalidError(`${path} is not UTF-8 text with the seed of a user's NKey, which starts with SU`);
  }
}
