"""The programs under examples/, run against the demo as their README says."""

import sys
from collections.abc import Iterator

import pytest

import rig

EXAMPLES: dict[str, rig.Command] = {
    "xai-sdk": [sys.executable, "examples/python/with_xai_sdk.py"],
    "openai": [sys.executable, "examples/python/with_openai.py"],
    "typescript": rig.node("ask.ts"),
    "go": [rig.CACHE / "bin/go-example"],
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    command = [rig.TAMIS, "demo", "--serve", "--listen", "127.0.0.1:0"]
    with rig.running(command, tmp_path_factory.mktemp("demo") / "log") as process:
        yield "localhost:" + process.expect(r"curl .*?127\.0\.0\.1:(\d+)/")


@pytest.mark.parametrize("command", EXAMPLES.values(), ids=EXAMPLES)
def test_prints_what_the_readme_shows(command: rig.Command, demo: str) -> None:
    printed = rig.output_of(command, TAMIS_HOST=demo).replace("crm.", "")  # gRPC names a tool with its label
    assert f"```text\n{printed}```" in (rig.ROOT / "examples/README.md").read_text()
