// The official MCP client: "v1" is the 1.x package, and "v2" the current one, speaking the newest revision.
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { McpError } from "@modelcontextprotocol/sdk/types.js";
import { type Errand, run } from "./job.ts";

async function connect({ url, command: [command, ...args] }: Errand): Promise<ClientV1 | v2.Client> {
  const info = { name: "interop", version: "1" };
  if (process.argv[2] === "v1") {
    const client = new ClientV1(info);
    await client.connect(url ? new HttpV1(new URL(url)) : new StdioV1({ command, args }));
    return client;
  }
  const client = new v2.Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(url ? new v2.StreamableHTTPClientTransport(new URL(url)) : new StdioV2({ command, args }));
  return client;
}

await run(async (errand: Errand) => {
  const client = await connect(errand);
  try {
    const { tools } = await client.listTools();
    const results: string[] = [];
    for (const call of errand.calls) {
      try {
        const { content } = await client.callTool(call);
        results.push((content as v2.TextContent[])[0].text);
      } catch (error) {
        if (!(error instanceof McpError || error instanceof v2.ProtocolError)) throw error;
        results.push(`Error: ${error.message}`);
      }
    }
    return { instructions: client.getInstructions(), tools: tools.map((tool) => tool.name), results };
  } finally {
    await client.close();
  }
});
