"""Ask a model about the demo's CRM through Tamis, with OpenAI's SDK."""

import os

from openai import OpenAI

host = os.getenv("TAMIS_HOST", "localhost:8787")
client = OpenAI(base_url=f"http://{host}/v1", api_key=os.getenv("TAMIS_API_KEY", "unused"))

response = client.responses.create(
    model=os.getenv("TAMIS_MODEL", "stand-in"),
    input="Who is our contact at Acme?",
    tools=[
        {
            "type": "mcp",
            "server_label": "crm",
            "server_description": "Read-only CRM. Searches and shows contacts.",
            "allowed_tools": ["search_contacts", "get_contact"],
        }
    ],
)

for item in response.output:
    if item.type == "mcp_call":
        print(f"{item.name}: {item.status}")
print(response.output_text)
