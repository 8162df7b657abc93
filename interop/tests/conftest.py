import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

import rig

pytest.register_assert_rewrite("story")

from story import KEY, NOTE, PROVIDERS, Story  # noqa: E402

# No SDK may find a real key, a vendor's URL, a proxy or a place to send traces.
for name in list(os.environ):
    if re.match(r"(OPENAI|XAI|ANTHROPIC|TAMIS|OTEL)_", name):
        del os.environ[name]
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    XAI_SDK_DISABLE_TRACING="1",
    OTEL_SDK_DISABLED="true",
    NO_PROXY="localhost,127.0.0.1," + os.environ.get("NO_PROXY", ""),
    no_proxy="localhost,127.0.0.1," + os.environ.get("no_proxy", ""),  # noqa: SIM112
)


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def streamed(request: pytest.FixtureRequest) -> bool:
    return bool(request.param)


@pytest.fixture(scope="session")
def notes(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folder that server-filesystem may read and write."""
    return tmp_path_factory.mktemp("notes")


@contextmanager
def everything(transport: str, folder: Path) -> Iterator[str]:
    node, *args = rig.npm_server("everything", transport)
    with rig.running([node, "--import", rig.CACHE / "npm/loopback.ts", *args], folder / f"{transport}.log") as server:
        yield server.expect(r"listening on (\S+)\n")


@pytest.fixture(scope="session")
def origins(tmp_path_factory: pytest.TempPathFactory) -> Iterator[tuple[str, str]]:
    """Where server-everything speaks Streamable HTTP, and where HTTP+SSE."""
    folder = tmp_path_factory.mktemp("everything")
    with everything("streamableHttp", folder) as http, everything("sse", folder) as sse:
        yield http, sse


@pytest.fixture
def story(notes: Path, origins: tuple[str, str]) -> Story:
    note = notes / f"{uuid.uuid4()}.txt"
    note.write_text(NOTE)
    return Story(note, http_url=origins[0] + "/mcp", sse_url=origins[1] + "/sse")


@pytest.fixture(scope="session")
def model(tmp_path_factory: pytest.TempPathFactory) -> Iterator[rig.Process]:
    with rig.running([rig.CACHE / "bin/model"], tmp_path_factory.mktemp("model") / "log") as process:
        yield process
    assert "would refuse" not in process.log.read_text()


@pytest.fixture(scope="session")
def demo_origin(model: rig.Process) -> str:
    """The demo's CRM is at /mcp, and its gullible model at /v1."""
    return model.expect(r"demo (\S+)\n")


@pytest.fixture(scope="session")
def host(
    tmp_path_factory: pytest.TempPathFactory,
    model: rig.Process,
    demo_origin: str,
    notes: Path,
    origins: tuple[str, str],
) -> Iterator[str]:
    """A gateway whose config hides nothing, so that only a request's own list stands in the way."""
    scripted = {"base_url": model.expect(r"model (\S+)\n"), "api_key": "unused"}
    config = {
        "models": {name: {"provider": name, **scripted} for name in PROVIDERS}
        | {"grok-4.7": {"provider": "openai-compatible", "base_url": demo_origin + "/v1"}},
        "servers": {"files": rig.child("filesystem", notes), "stdio": rig.child("everything", "stdio")},
        "allow_urls": [*origins, demo_origin],
    }
    with rig.gateway(tmp_path_factory.mktemp("gateway"), config, {"TAMIS_API_KEY": KEY}) as address:
        yield address
