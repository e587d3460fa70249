// An operator and an agent, through a client whose routes and types all come from the OpenAPI document.
import createClient from "openapi-fetch";
import type { components, paths } from "./api.js";

const api = createClient<paths>({
  baseUrl: process.env.MUSTER_URL,
  headers: { Authorization: `Bearer ${process.env.MUSTER_TOKEN ?? ""}` },
});

function ok<Reply>({ data, error }: { data?: Reply; error?: components["schemas"]["Refusal"] }): Reply {
  if (data === undefined) {
    throw new Error(error?.error.message);
  }
  return data;
}

async function open(agent: string): Promise<{ params: { path: { agent: string } }; session: string }> {
  const params = { path: { agent } };
  return { params, session: ok(await api.POST("/v1/agent/{agent}/session/open", { params, body: {} })).session.id };
}

const { params, session } = await open("alice");
const bob = await open("bob");
ok(await api.POST("/v1/agent/{agent}/lease/acquire", { params, body: { session, resources: ["deploy"] } }));
const { error } = await api.POST("/v1/agent/{agent}/lease/acquire", {
  params: bob.params,
  body: { session: bob.session, resources: ["deploy"] },
});
console.log("bob is refused:", error?.error.code);

ok(await api.POST("/v1/admin/work/add", { body: { title: "greet", key: "greeting", body: "world" } }));
const { item, attempt } = ok(await api.POST("/v1/agent/{agent}/work/take", { params, body: { session } }));
if (item && attempt) {
  const body = { session, item: item.id, fence: attempt.fence, result: `hello, ${item.body ?? ""}` };
  ok(await api.POST("/v1/agent/{agent}/work/complete", { params, body }));
}
const shown = ok(await api.GET("/v1/query/item", { params: { query: { item: "greeting" } } }));
console.log(`greeting is ${shown.item.state}:`, shown.item.result);
const listed = ok(await api.GET("/v1/query/items", { params: { query: { states: ["done", "failed"], limit: 5 } } }));
console.log(listed.items.length.toString(), "is done");

// @ts-expect-error The types refuse what the mesh would.
await api.POST("/v1/admin/work/add", { body: { title: 7 } });
