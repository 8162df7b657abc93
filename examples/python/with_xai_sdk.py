"""Ask a model about the demo's CRM through Tamis, with xAI's own SDK."""

import os

from xai_sdk import Client
from xai_sdk.chat import user
from xai_sdk.tools import mcp

client = Client(api_host=os.getenv("TAMIS_HOST", "localhost:8787"), api_key=os.getenv("TAMIS_API_KEY", "unused"))

crm = mcp(
    server_url="",  # the gateway knows this server by its label
    server_label="crm",
    server_description="Read-only CRM. Searches and shows contacts.",
    allowed_tool_names=["search_contacts", "get_contact"],
)
chat = client.chat.create(model=os.getenv("TAMIS_MODEL", "stand-in"), tools=[crm])
chat.append(user("Who is our contact at Acme?"))
response = chat.sample()

for call in response.tool_calls:
    print(f"{call.function.name}: {'failed' if call.error_message else 'completed'}")
print(response.content)
