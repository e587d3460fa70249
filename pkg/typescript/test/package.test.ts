import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import { Mesh, run, temporaryDirectory } from "./support/mesh.js";
import { Program } from "./support/program.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const mesh = await new Mesh().start();
after(() => mesh.stop());

const project = temporaryDirectory();
const packed = await run("npm", ["pack", "--json", "--pack-destination", project], { cwd: root });
const [archive] = JSON.parse(packed.stdout) as [{ filename: string; size: number; files: { path: string }[] }];
await writeFile(join(project, "package.json"), '{ "type": "module" }');
await run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", `./${archive.filename}`], { cwd: project });

test("the package is small, and holds only the built code, its types and the README", () => {
  const others = archive.files.map(({ path }) => path).filter((path) => !/^dist\/.*\.(js|d\.ts)$/.test(path));
  assert.deepEqual(others.sort(), ["README.md", "package.json"]);
  assert.ok(archive.size < 100_000, `it has ${archive.size} bytes`);
});

test("the README's examples pass strict TypeScript, and run as plain JavaScript, outside the clone", async (t) => {
  const readme = await readFile(join(root, "README.md"), "utf8");
  const examples = Array.from(readme.matchAll(/```js\r?\n(.*?)```/gs), ([, code]) => code ?? "");
  assert.equal(examples.length, 2);
  let output = "";
  for (const [i, code] of examples.entries()) {
    await writeFile(join(project, `${i}.ts`), code);
    await writeFile(join(project, `${i}.js`), code);
    const env = { ...process.env, NATS_URL: mesh.url };
    const program = new Program(process.execPath, [`${i}.js`], { cwd: project, env });
    await program.exits(0);
    output += program.output;
  }
  assert.match(output, /^deploying under fence \d+\nbilling Ada\n$/);
  const client = await mesh.connect(t);
  const { items } = await client.call("query.items", { queue: "invoices", states: ["done"] });
  assert.equal(items.length, 1);

  // With no skipLibCheck and no @types/node, so the package's own declarations must stand alone.
  const compiler = [join(root, "node_modules/typescript/bin/tsc"), "--noEmit", "--skipDefaultLibCheck"];
  const strict = ["--strict", "--exactOptionalPropertyTypes", "--module", "nodenext", "--target", "es2022"];
  const sources = examples.map((_, i) => `${i}.ts`);
  await new Program(process.execPath, [...compiler, ...strict, ...sources], { cwd: project }).exits(0);
});
