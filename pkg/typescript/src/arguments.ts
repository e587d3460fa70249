import { InvalidError } from "./errors.js";
import { quote } from "./text.js";

/** Refuses what would be spread into nonsense, or into nothing. */
export function checkRequest(request: unknown): void {
  if (typeof request !== "object" || Array.isArray(request)) {
    throw new InvalidError(`a request must be an object with its fields, not ${quote(request)}`);
  }
}

/**
 * Refuses options that JavaScript would pass over: a URL in their place would reach the default server, and a second
 * resource would not be held. It quotes no value, since that may be a secret.
 */
export function checkOptions<Options extends object>(
  call: string,
  options: Options,
  names: readonly (keyof Options & string)[],
): void {
  const given: unknown = options;
  const known: readonly string[] = names;
  const advice = `its options are { ${names.join(", ")} }`;
  if (typeof given !== "object" || given === null || Array.isArray(given) || given instanceof AbortSignal) {
    throw new InvalidError(`the last argument of ${call} must be an object; ${advice}`);
  }
  for (const [name, value] of Object.entries(given)) {
    if (!known.includes(name)) {
      throw new InvalidError(`${call} has no option ${quote(name)}; ${advice}`);
    }
    if (name === "signal" && value instanceof AbortController) {
      throw new InvalidError(`${call} needs the signal of an AbortController, not the controller`);
    }
  }
}
