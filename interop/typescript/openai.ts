// OpenAI's SDK, which approves every call that it is asked about.
import OpenAI from "openai";
import { type Question, type Reply, run } from "./job.ts";

await run(async (q: Question): Promise<Reply> => {
  const client = new OpenAI({ baseURL: q.base_url, apiKey: q.key, maxRetries: 0 });
  const reply: Reply = { text: "", calls: {}, approved: [] };
  const tools = q.servers.map((server) => ({ type: "mcp" as const, ...server }));

  async function respond(input: string | OpenAI.Responses.ResponseInput, previous?: string): Promise<Reply> {
    const params = { model: q.model, tools, input, previous_response_id: previous };
    let streamed = "";
    const response = await (q.stream
      ? client.responses
          .stream(params)
          .on("response.output_text.delta", (event) => {
            streamed += event.delta;
          })
          .finalResponse()
      : client.responses.create(params));
    reply.text = q.stream ? streamed : response.output_text;

    const approvals: OpenAI.Responses.ResponseInput = [];
    for (const item of response.output) {
      if (item.type === "mcp_call") {
        reply.calls[`${item.server_label}.${item.name}`] = item.status === "completed";
      } else if (item.type === "mcp_approval_request") {
        reply.approved.push(`${item.server_label}.${item.name}`);
        approvals.push({ type: "mcp_approval_response", approval_request_id: item.id, approve: true });
      }
    }
    return approvals.length > 0 ? respond(approvals, response.id) : reply;
  }
  return respond(q.input);
});
