import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { promisify } from "node:util";

import { type Client, connect, type ConnectOptions } from "../../src/index.js";
import { Program } from "./program.js";

export const run = promisify(execFile);

const binary = process.env.MUSTER_TEST_BINARY ?? "";
assert.ok(binary, "set MUSTER_TEST_BINARY to a muster binary, or run: task typescript:check");

// Nothing in the developer's environment may point a test at a real fleet.
for (const name of Object.keys(process.env).filter((name) => /^(NATS|MUSTER)_/.test(name))) {
  Reflect.deleteProperty(process.env, name);
}

const scratch = mkdtempSync(join(tmpdir(), "muster-sdk-"));
process.on("exit", () => {
  rmSync(scratch, { recursive: true, force: true });
});

/** Makes a directory that is removed when the tests end. */
export function temporaryDirectory(): string {
  return mkdtempSync(join(scratch, "d"));
}

/** A real `muster up`, on a free port. */
export class Mesh {
  static readonly binary = binary;
  readonly #directory = temporaryDirectory();
  readonly #flags: string[];
  #program: Program | undefined;
  #issued = 0;
  port = 0;

  constructor(...flags: string[]) {
    this.#flags = flags;
  }

  get url(): string {
    return `nats://127.0.0.1:${this.port}`;
  }

  get #data(): string {
    return join(this.#directory, "data");
  }

  /** Starts it, or starts it again with the same port and data. */
  async start(): Promise<this> {
    const where = ["--listen", `127.0.0.1:${this.port}`, "--http", "off", "--data", this.#data];
    this.#program = new Program(binary, ["up", ...where, ...this.#flags]);
    const [, port] = await this.#program.prints(/is up at \w+:\/\/127\.0\.0\.1:(\d+)/);
    this.port = Number(port);
    return this;
  }

  async stop(): Promise<void> {
    await this.#program?.kill();
  }

  /** Returns a client that is closed when the test ends. */
  async connect(t: TestContext, options: ConnectOptions = {}): Promise<Client> {
    const client = await connect({ server: this.url, ...options });
    t.after(() => client.close());
    return client;
  }

  /** Returns the path of new credentials. */
  async issue(...holder: string[]): Promise<string> {
    const path = join(this.#directory, `${++this.#issued}.creds`);
    await run(binary, ["creds", "issue", "--data", this.#data, "--server", this.url, "--out", path, ...holder]);
    return path;
  }

  async revoke(path: string): Promise<void> {
    await run(binary, ["creds", "revoke", "--data", this.#data, "--server", this.url, path]);
  }
}
