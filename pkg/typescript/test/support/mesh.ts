import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TestContext } from "node:test";
import { promisify } from "node:util";

import { type Client, connect, type ConnectOptions } from "../../src/index.js";
import { Program } from "./program.js";

export const run = promisify(execFile);

const binary = process.env.MUSTER_TEST_BINARY ?? "";
assert.ok(binary, "set MUSTER_TEST_BINARY to a muster with a nats-server beside it, or run: task typescript:check");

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

/** Returns the path of a new file. */
export async function saved(contents: string | Buffer): Promise<string> {
  const path = join(temporaryDirectory(), "file");
  await writeFile(path, contents);
  return path;
}

/** Makes a certificate that is its own authority. */
export async function certificate(name: string): Promise<{ cert: string; key: string }> {
  const directory = temporaryDirectory();
  const [cert, key] = [join(directory, "cert.pem"), join(directory, "key.pem")];
  const kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=test"];
  await run("openssl", ["req", "-x509", ...kind, "-addext", `subjectAltName=${name}`, "-out", cert, "-keyout", key]);
  return { cert, key };
}

/** Runs a stock NATS server, with no mesh, on a free port until the test ends. It returns the URL. */
export async function startNats(t: TestContext, config: string): Promise<string> {
  const file = await saved(`listen: "127.0.0.1:-1"\n${config}`);
  const server = new Program(join(dirname(binary), "nats-server"), ["--config", file]);
  t.after(() => server.kill());
  const [, address = ""] = await server.prints(/client connections on (\S+)\s[^]*Server is ready/);
  return `nats://${address}`;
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
