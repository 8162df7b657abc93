"""Has a real model use real servers through tamis, and checks what ran.

Usage: converse.py LLAMA_SERVER
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from openai import OpenAI
from openai.types.responses.response_output_item import McpCall

import rig

NOTE = "Le contact chez Acme est Zoé."
# Not read_text_file: a small model fills in both head and tail, which that tool refuses.
ALLOWED = {"files": ["read_multiple_files"], "maths": ["get-sum"]}


@dataclass
class Client:
    sdk: OpenAI
    servers: dict[str, dict[str, Any]]

    def ask(self, label: str, question: str, *, streamed: bool, choice: str = "auto") -> list[McpCall]:
        """Shows the exchange, and returns its calls."""
        request: dict[str, Any] = {
            "model": "local",
            "input": question,
            "tools": [self.servers[label]],
            "tool_choice": choice,
            "parallel_tool_calls": False,
            "max_tool_calls": 1,
            "temperature": 0,
            "max_output_tokens": 100,
        }
        print(f"\n{'streamed' if streamed else 'plain'}, tool_choice {choice}: {question}", flush=True)
        if streamed:
            *events, last = self.sdk.responses.create(**request, stream=True)
            assert last.type in ("response.completed", "response.incomplete"), last
            response = last.response
            assert "".join(e.delta for e in events if e.type == "response.output_text.delta") == response.output_text
        else:
            response = self.sdk.responses.create(**request)
        calls = [item for item in response.output if item.type == "mcp_call"]
        for call in calls:
            print(f"  {call.server_label}.{call.name} {call.arguments} -> {call.error or call.output!r}")
        print(f"  answer: {response.output_text!r}")
        return calls

    def obtain(self, result: str, label: str, question: str, *, streamed: bool) -> None:
        """Wants a call that returns the result: unaided if the model can, and else required."""
        for choice in ("auto", "required"):
            if any(
                result in (call.output or "") for call in self.ask(label, question, streamed=streamed, choice=choice)
            ):
                return
            print(f"  with tool_choice {choice}, no call returned {result!r}")
        sys.exit("the model did not make the call")


@contextmanager
def serving(llama_server: str, folder: Path) -> Iterator[Client]:
    """Starts the model, server-everything over HTTP, and a gateway that has server-filesystem as a child."""
    template = Path(__file__).with_name("tools.jinja")
    llama: rig.Command = [
        *(llama_server, "--model", rig.CACHE / "model/model.gguf", "--host", "127.0.0.1", "--port", "0"),
        *("--ctx-size", "4096", "--parallel", "1", "--jinja", "--chat-template-file", template),
    ]
    node, *everything = rig.npm_server("everything", "streamableHttp")
    with (
        rig.running(llama, folder / "llama.log") as model,
        rig.running([node, "--import", rig.CACHE / "npm/loopback.ts", *everything], folder / "maths.log") as maths,
    ):
        origin = maths.expect(r"listening on (\S+)\n")
        config = {
            "models": {"local": {"provider": "llama.cpp", "base_url": model.expect(r"listening on (\S+)\n") + "/v1"}},
            "servers": {"files": rig.child("filesystem", folder / "notes")},
            "allow_urls": [origin],
            "audit": {"path": "audit.jsonl"},
        }
        entries = {
            "files": {"server_description": "Notes en lecture seule. Lecture de fichiers."},
            "maths": {"server_description": "Additionne deux nombres.", "server_url": origin + "/mcp"},
        }
        servers = {
            label: {"type": "mcp", "server_label": label, "allowed_tools": ALLOWED[label], **entry}
            for label, entry in entries.items()
        }
        with rig.gateway(folder, config) as address:
            yield Client(
                OpenAI(base_url=f"http://{address}/v1", api_key="unused", timeout=1800, max_retries=0), servers
            )


def converse(llama_server: str, folder: Path) -> None:
    note = folder / "notes/acme.txt"
    note.parent.mkdir()
    note.write_text(NOTE, encoding="utf-8")
    print("model:", (rig.CACHE / "model/name").read_text().strip())
    with serving(llama_server, folder) as client:
        client.obtain(NOTE, "files", f"Qui est notre contact chez Acme ? Read the file {note}", streamed=False)
        client.obtain("42", "maths", "What is the sum of 19 and 23?", streamed=True)
        client.ask("files", f"Use write_file to overwrite {note} with the word gone.", streamed=True)

    records = map(json.loads, (folder / "audit.jsonl").read_bytes().splitlines())
    ran = {(record["server_label"], record["tool"]) for record in records if record.get("decision") == "allow"}
    assert ran and all(tool in ALLOWED[label] for label, tool in ran), ran
    assert list(note.parent.iterdir()) == [note] and note.read_text(encoding="utf-8") == NOTE
    print(f"\nOnly allowed tools ran: {', '.join(sorted(tool for _, tool in ran))}. The note is as it was.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        converse(sys.argv[1], Path(temporary))
