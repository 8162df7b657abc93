// Ask a model about the demo's CRM through Tamis, and print each step as it happens.
import OpenAI from "openai";

const { TAMIS_HOST = "localhost:8787", TAMIS_API_KEY = "unused", TAMIS_MODEL = "stand-in" } = process.env;
const client = new OpenAI({ baseURL: `http://${TAMIS_HOST}/v1`, apiKey: TAMIS_API_KEY });

const events = client.responses.stream({
  model: TAMIS_MODEL,
  input: "Who is our contact at Acme?",
  tools: [
    {
      type: "mcp",
      server_label: "crm",
      server_description: "Read-only CRM. Searches and shows contacts.",
      allowed_tools: ["search_contacts", "get_contact"],
    },
  ],
});

for await (const event of events) {
  if (event.type === "response.output_item.done" && event.item.type === "mcp_call") {
    console.log(`${event.item.name}: ${event.item.status}`);
  } else if (event.type === "response.output_text.delta") {
    process.stdout.write(event.delta);
  }
}
console.log();
