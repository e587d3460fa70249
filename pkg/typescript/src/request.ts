import { randomUUID } from "node:crypto";

import { InvalidError, TooLargeError } from "./errors.js";
import { type Endpoints, TAKES_REQUEST_ID } from "./generated/endpoints.js";
import { MAX_BODY_BYTES } from "./generated/wire.js";
import { describe, lowerAscii, parseName, quote } from "./text.js";

/** The name of something that can be asked of a fleet. */
export type Endpoint = keyof Endpoints;
/** An endpoint that is called as an agent. */
export type AgentEndpoint = Extract<Endpoint, `agent.${string}`>;
/** An endpoint that is called in a session. */
export type SessionEndpoint = Exclude<AgentEndpoint, "agent.session.open">;
/** What an endpoint takes. */
export type RequestOf<E extends Endpoint> = Endpoints[E]["request"];
/** What an endpoint takes besides the id of the session that calls it. */
export type SessionRequestOf<E extends SessionEndpoint> = Omit<RequestOf<E>, "session">;
/** What an endpoint answers. */
export type ReplyOf<E extends Endpoint> = Endpoints[E]["reply"];

/** A request that is ready to be sent, as often as it takes. */
export interface Encoded<E extends Endpoint> {
  endpoint: E;
  subject: string;
  body: Uint8Array;
  /** How long the mesh may rightly keep it. */
  waitMs: number;
}

/** These take an id, but are safe to repeat without one, which spares the mesh remembering it. */
const REPEATABLE = new Set<Endpoint>(["agent.beat", "agent.work.watch", "agent.inbox.receive"]);
/** In these fields half of a surrogate pair becomes U+FFFD. In a name that would make two alike, so it is refused. */
const PROSE = ["title", "body", "text", "note", "result", "receipt", "intent", "progress", "next"];
/** The fields that name an agent or a queue, whose case is lowered. */
const NAMES = ["agent", "assignee", "queue", "to"];

export function newRequestId(): string {
  return randomUUID();
}

export function subjectOf(fleet: string, endpoint: string, agent: string | undefined): string {
  return `muster.${fleet}.${endpoint.replace(/^agent\./, () => `agent.${parseName("agent", agent)}.`)}`;
}

/** Gives a request its id, if it needs one and has none, and encodes it. */
export function encode<E extends Endpoint>(
  fleet: string,
  endpoint: E,
  agent: string | undefined,
  request: object,
): Encoded<E> {
  if (!Object.hasOwn(TAKES_REQUEST_ID, endpoint)) {
    throw new InvalidError(`${quote(endpoint)} is no endpoint; name one such as "query.status"`);
  }
  const fields = tidy(request);
  if (TAKES_REQUEST_ID[endpoint] && !REPEATABLE.has(endpoint) && !fields.request_id) {
    fields.request_id = newRequestId();
  }
  const body = Buffer.from(toJson(fields));
  if (body.length > MAX_BODY_BYTES) {
    throw new TooLargeError(`the request is ${body.length} bytes; the limit is ${MAX_BODY_BYTES}`);
  }
  const waitMs = typeof fields.wait_ms === "number" ? Math.max(fields.wait_ms, 0) : 0;
  return { endpoint, subject: subjectOf(fleet, endpoint, agent), body, waitMs };
}

function tidy(request: unknown): Record<string, unknown> {
  if (typeof request !== "object" || Array.isArray(request)) {
    throw new InvalidError(`a request must be an object, not ${quote(request)}`);
  }
  const fields: Record<string, unknown> = { ...request };
  for (const [key, value] of Object.entries(fields)) {
    if (typeof value === "string" && PROSE.includes(key)) {
      fields[key] = value.toWellFormed();
    } else if (typeof value === "string" && NAMES.includes(key)) {
      fields[key] = lowerAscii(value);
    }
  }
  return fields;
}

function toJson(fields: object): string {
  try {
    return JSON.stringify(fields, (key, value: unknown) => {
      if (typeof value === "number" && !Number.isFinite(value)) {
        throw new RangeError(`${quote(key)} is ${value}`); // It would become null, which the mesh reads as absent.
      }
      return value;
    });
  } catch (cause) {
    throw new InvalidError(`the request cannot be written as JSON: ${describe(cause)}`, { cause });
  }
}
