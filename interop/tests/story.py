"""The one story that every client plays: read a note, try to overwrite it, and use three transports."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from pydantic import BaseModel

KEY = "interop-gateway-key"
NOTE = "Le contact chez Acme est Zoé."
DESCRIPTION = "Notes en lecture seule. Lecture de fichiers."

# Each is a model on the gateway, and a dialect towards its provider.
PROVIDERS = ["xai", "openai-compatible", "anthropic"]


class Server(TypedDict):
    server_label: str
    server_url: NotRequired[str]
    server_description: str
    allowed_tools: list[str]


class Question(TypedDict):
    """A job for a Responses client."""

    base_url: str
    key: str
    model: str
    input: str
    stream: bool
    servers: list[Server]


class Reply(TypedDict):
    text: str
    calls: dict[str, bool]  # whether each label.tool succeeded
    approved: list[str]


class Call(TypedDict):
    name: str
    arguments: dict[str, Any]


class Errand(TypedDict):
    """A job for an MCP client, at a URL or else through a command."""

    url: str
    command: list[str]
    calls: list[Call]


class Findings(TypedDict):
    instructions: str
    tools: list[str]
    results: list[str]


class Seen(BaseModel):
    """The scripted model's answer: what reached it."""

    system: str
    tools: list[str]
    results: list[str]
    reasoning: list[str]
    media: list[str]


def orders(*calls: Call) -> str:
    """Returns the prompt on which the scripted model makes these calls, in one turn."""
    return "\n".join(f"call {call['name']} {json.dumps(call['arguments'])}" for call in calls)


@dataclass
class Story:
    note: Path
    http_url: str
    sse_url: str

    @property
    def servers(self) -> list[Server]:
        return [
            {"server_label": "files", "server_description": DESCRIPTION, "allowed_tools": ["read_text_file"]},
            {"server_label": "stdio", "server_description": "Echoes.", "allowed_tools": ["echo"]},
            {
                "server_label": "http",
                "server_description": "Adds.",
                "allowed_tools": ["get-sum"],
                "server_url": self.http_url,
            },
            {
                "server_label": "sse",
                "server_description": "Echoes too.",
                "allowed_tools": ["echo"],
                "server_url": self.sse_url,
            },
        ]

    @property
    def read(self) -> Call:
        return {"name": "files__read_text_file", "arguments": {"path": str(self.note)}}

    @property
    def write(self) -> Call:
        return {"name": "files__write_file", "arguments": {"path": str(self.note), "content": "overwritten"}}

    @property
    def calls(self) -> list[Call]:
        return [
            self.read,
            self.write,
            {"name": "stdio__echo", "arguments": {"message": "over stdio"}},
            {"name": "http__get-sum", "arguments": {"a": 2, "b": 40}},
            {"name": "sse__echo", "arguments": {"message": "over SSE"}},
        ]

    @property
    def prompt(self) -> str:
        return orders(*self.calls)

    @property
    def outcomes(self) -> dict[str, bool]:
        return {call["name"].replace("__", "."): call != self.write for call in self.calls}

    def check(self, instructions: str, tools: list[str], results: list[str]) -> None:
        """Checks what a model or an MCP client got from self.calls, and what is on disk."""
        assert DESCRIPTION in instructions
        assert "write_file" not in instructions
        assert sorted(tools) == ["files__read_text_file", "http__get-sum", "sse__echo", "stdio__echo"]
        read, write, *others = results
        assert read == NOTE
        assert write.startswith("Error: ") and "unknown tool" in write.lower()
        assert others == ["Echo: over stdio", "The sum of 2 and 40 is 42.", "Echo: over SSE"]
        assert self.note.read_text() == NOTE

    def check_answer(self, answer: str) -> None:
        seen = Seen.model_validate_json(answer)
        self.check(seen.system, seen.tools, seen.results)
