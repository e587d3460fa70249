// Deploys each service of the queue "frontend" once, under a lease.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { connect } from "@muster/sdk";

await using client = await connect();
await using session = await client.open("frontend");
await session.work("frontend", async (attempt) => {
  const run = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)("./deploy.sh", [attempt.item.title, ...args])).stdout.trim();

  await using lease = await session.acquire("deploy/prod", { waitMs: Infinity, signal: attempt.signal });
  return await attempt.effect("deploy", () => run("start", String(lease.fence)), {
    check: async () => (await run("find")) || null,
  });
});
