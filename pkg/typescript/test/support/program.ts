import assert from "node:assert/strict";
import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";

import { until } from "./wait.js";

/** A child process, which does not outlive the tests. */
export class Program {
  readonly #child: ChildProcess;
  /** Its exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  output = "";
  #over = false;

  constructor(command: string, args: string[], options: SpawnOptions = {}) {
    this.#child = spawn(command, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream?.on("data", (data: Buffer) => {
        this.output += data.toString();
      });
    }
    const kill = (): void => void this.#child.kill("SIGKILL");
    process.on("exit", kill);
    this.exited = once(this.#child, "close").then(() => {
      process.off("exit", kill);
      this.#over = true;
      return this.#child.exitCode;
    });
  }

  /** Runs JavaScript that has `sdk` and `server`, with any warning as an error. */
  static script(server: string, code: string): Program {
    const prelude = `
      import * as sdk from ${JSON.stringify(new URL("../../src/index.js", import.meta.url))};
      const server = ${JSON.stringify(server)};
      process.on("warning", (warning) => { throw warning; });`;
    return new Program(process.execPath, ["--input-type=module", "--eval", prelude + code]);
  }

  async prints(pattern: RegExp): Promise<RegExpExecArray> {
    await until(`a program prints ${String(pattern)}`, () => this.#over || pattern.test(this.output));
    return pattern.exec(this.output) ?? assert.fail(`it ended without printing ${String(pattern)}:\n${this.output}`);
  }

  /** Waits for it to end by itself, with that code. */
  async exits(code: number): Promise<void> {
    try {
      await until("a program exits", () => this.#over);
    } finally {
      await this.kill();
    }
    assert.equal(await this.exited, code, this.output);
  }

  async kill(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.exited;
  }
}
