// The AI SDK's xAI provider, which fails on any reply or event outside its schemas.
import { createXai } from "@ai-sdk/xai";
import { generateText, streamText, type ToolSet } from "ai";
import { type Question, run } from "./job.ts";

await run(async (q: Question) => {
  const xai = createXai({ baseURL: q.base_url, apiKey: q.key });
  const tools = Object.fromEntries(
    q.servers.map((server) => [
      server.server_label,
      xai.tools.mcpServer({
        serverLabel: server.server_label,
        serverUrl: server.server_url ?? "",
        serverDescription: server.server_description,
        allowedTools: server.allowed_tools,
      }),
    ]),
  ) as ToolSet; // the two packages each bring their own copy of the schema types
  const params = { model: xai.responses(q.model), prompt: q.input, tools, maxRetries: 0 };
  if (!q.stream) {
    const result = await generateText(params);
    return { text: result.text, call_count: result.toolCalls.length };
  }
  const result = streamText(params);
  for await (const part of result.fullStream) {
    if (part.type === "error") throw part.error;
  }
  return { text: await result.text, call_count: (await result.toolCalls).length };
});
