"""The official MCP clients, on /mcp, /mcp/LABEL and tamis stdio."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import mcp
import pytest
from mcp.types import CallToolResult, ElicitResult, TextContent

import rig
from story import DESCRIPTION, NOTE, Call, Errand, Findings, Story


def text_of(result: CallToolResult) -> str:
    assert isinstance(first := result.content[0], TextContent)
    return first.text


def python_client(errand: Errand, **options: Any) -> Findings:
    async def visit() -> Findings:
        command = errand["command"]
        server = errand["url"] or mcp.StdioServerParameters(command=command[0], args=command[1:])
        async with mcp.Client(server, **options) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            results = []
            for call in errand["calls"]:
                try:
                    results.append(text_of(await client.call_tool(call["name"], call["arguments"])))
                except mcp.MCPError as error:
                    results.append(f"Error: {error}")
            return Findings(instructions=client.instructions or "", tools=tools, results=results)

    return asyncio.run(asyncio.wait_for(visit(), rig.PATIENCE))


Visit = Callable[[Errand], Findings]

CLIENTS: dict[str, Visit] = {
    "python": python_client,
    "python-legacy": partial(python_client, mode="legacy"),
    "typescript-v1": partial(rig.report_of, rig.node("mcp.ts", "v1")),
    "typescript-v2": partial(rig.report_of, rig.node("mcp.ts", "v2")),
    "go": partial(rig.report_of, [rig.CACHE / "bin/go-client", "mcp"]),
}
each_client = pytest.mark.parametrize("visit", CLIENTS.values(), ids=CLIENTS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("scoped")


@pytest.fixture(scope="module")
def url(folder: Path, notes: Path, origins: tuple[str, str]) -> Iterator[str]:
    files = {"server_description": DESCRIPTION, "allowed_tools": ["read_text_file"]}
    servers = {
        "files": rig.child("filesystem", notes) | files,
        "stdio": rig.child("everything", "stdio") | {"allowed_tools": ["echo"]},
        "http": {"server_url": origins[0] + "/mcp", "allowed_tools": ["get-sum"]},
        "sse": {"server_url": origins[1] + "/sse", "allowed_tools": ["echo"]},
    }
    with rig.gateway(folder, {"servers": servers}) as host:
        yield f"http://{host}/mcp"


def stdio(state: Path, *args: str | Path) -> list[str]:
    return [rig.TAMIS, "stdio", "--state-dir", str(state), *map(str, args)]


def unprefixed(*calls: Call) -> list[Call]:
    return [{"name": call["name"].removeprefix("files__"), "arguments": call["arguments"]} for call in calls]


@each_client
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_all_servers(visit: Visit, transport: str, url: str, folder: Path, story: Story, tmp_path: Path) -> None:
    command = stdio(tmp_path, "-c", folder / "tamis.yaml")
    story.check(**visit(Errand(url=url if transport == "http" else "", command=command, calls=story.calls)))


@each_client
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_one_server(visit: Visit, transport: str, url: str, story: Story, tmp_path: Path) -> None:
    server = rig.npm_server("filesystem", story.note.parent)
    command = stdio(tmp_path, "--allow", "read_text_file", "--description", DESCRIPTION, "--", *server)
    calls = unprefixed(story.read, story.write)
    found = visit(Errand(url=url + "/files" if transport == "http" else "", command=command, calls=calls))
    assert found["instructions"].startswith(DESCRIPTION)
    assert found["tools"] == ["read_text_file"]
    assert found["results"][0] == NOTE == story.note.read_text()
    assert "unknown tool" in found["results"][1].lower()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_approval_by_elicitation(mode: str, story: Story, tmp_path: Path) -> None:
    files = rig.child("filesystem", story.note.parent) | {"require_approval": ["write_file"]}
    with rig.gateway(tmp_path, {"servers": {"files": files}}) as host:
        errand = Errand(url=f"http://{host}/mcp", command=[], calls=[story.write])
        for answer, on_disk in (
            (ElicitResult(action="decline"), NOTE),
            (ElicitResult(action="accept", content={}), "overwritten"),
        ):

            async def reply(*_: object, answer: ElicitResult = answer) -> ElicitResult:
                return answer

            python_client(errand, mode=mode, elicitation_callback=reply)
            assert story.note.read_text() == on_disk
