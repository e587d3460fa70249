import { inspect } from "node:util";

import { InvalidError } from "./errors.js";
import { MAX_NAME_BYTES, MAX_RESOURCES, NAME_PATTERN } from "./generated/wire.js";

/** Makes a user's value safe and short enough to repeat in a message. */
export function quote(value: unknown): string {
  return inspect(value, { maxStringLength: 100, depth: 0, breakLength: Infinity });
}

/** Returns what was thrown, in words. */
export function describe(thrown: unknown): string {
  if (thrown instanceof Error) {
    return thrown.message || thrown.name;
  }
  return typeof thrown === "string" ? thrown : quote(thrown);
}

/** Leaves other letters alone: Unicode would lower the Kelvin sign to "k". */
export function lowerAscii(text: string): string {
  return text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

/** Lowers the case of a name, and checks that it is fit for a subject. */
export function parseName(what: "fleet" | "agent" | "queue", name: unknown): string {
  const lower = typeof name === "string" ? lowerAscii(name) : "";
  if (!NAME_PATTERN.test(lower)) {
    throw new InvalidError(
      `${what} name ${quote(name)} must be 1-${MAX_NAME_BYTES} of a-z 0-9 _ -, starting with a letter or digit`,
    );
  }
  return lower;
}

/** Returns the paths as the mesh spells them, sorted and without repeats. The mesh checks the rest of its rules. */
export function parseResources(resources: unknown): string[] {
  const given: unknown[] = Array.isArray(resources) ? resources : [resources];
  if (given.length === 0 || given.length > MAX_RESOURCES) {
    throw new InvalidError(`a lease takes from 1 to ${MAX_RESOURCES} resources, not ${given.length}`);
  }
  const paths = given.map((resource) => {
    const parts = typeof resource === "string" ? resource.split("/").filter((p) => p !== "" && p !== ".") : [];
    if (parts.length === 0 || parts.includes("..")) {
      throw new InvalidError(`resource ${quote(resource)} must be a path such as "deploy/prod", with no ".."`);
    }
    return parts.join("/");
  });
  return [...new Set(paths)].sort();
}

/** Returns the bytes that text takes inside a JSON string, which is how the mesh measures it. */
function sizeOf(text: string): number {
  return Buffer.byteLength(JSON.stringify(text)) - 2;
}

/** Returns text, or as much of it as fits in so many bytes with an ellipsis. */
export function cut(text: string, most: number): string {
  if (sizeOf(text) <= most) {
    return text;
  }
  let kept = "";
  let size = sizeOf("…");
  for (const character of text) {
    size += sizeOf(character);
    if (size > most) {
      break;
    }
    kept += character;
  }
  return kept + "…";
}
