"""Starts and ends the programs under test."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".cache"
TAMIS = str(CACHE / "bin/tamis")
PATIENCE = 120  # seconds, for a machine under load

Command = Sequence[str | Path]


def node(script: str, *args: str | Path) -> list[str]:
    return [str(CACHE / "node/bin/node"), str(CACHE / "npm" / script), *map(str, args)]


def npm_server(name: str, *args: str | Path) -> list[str]:
    return node(f"node_modules/@modelcontextprotocol/server-{name}/dist/index.js", *args)


def child(name: str, *args: str | Path) -> dict[str, Any]:
    """Returns the tamis.yaml entry that starts a server from npm."""
    command, *rest = npm_server(name, *args)
    return {"command": command, "args": rest}


@dataclass
class Process:
    popen: subprocess.Popen[bytes]
    log: Path

    def expect(self, pattern: str) -> str:
        """Waits for the pattern in the output, and returns its group."""
        deadline = time.monotonic() + PATIENCE
        while not (match := re.search(pattern, output := self.log.read_text())):
            assert self.popen.poll() is None and time.monotonic() < deadline, f"no {pattern!r} in:\n{output}"
            time.sleep(0.02)
        return match[1]


@contextmanager
def running(command: Command, log: Path, env: dict[str, str] | None = None, **options: Any) -> Iterator[Process]:
    """Runs a server with no more environment than PATH and env."""
    env = {"PATH": os.environ["PATH"], **(env or {})}
    with log.open("wb") as output:
        popen = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env, **options)
    try:
        yield Process(popen, log)
    finally:
        popen.terminate()
        try:
            popen.wait(PATIENCE)
        finally:
            popen.kill()


@contextmanager
def gateway(folder: Path, config: dict[str, Any], env: dict[str, str] | None = None) -> Iterator[str]:
    """Serves the config, saved as folder/tamis.yaml, and yields its host:port."""
    (folder / "tamis.yaml").write_text(json.dumps(config))
    command: Command = [TAMIS, "serve", "--listen", "127.0.0.1:0", "--state-dir", folder / "state"]
    with running(command, folder / "tamis.log", env, cwd=folder) as process:
        yield process.expect(r"listening .*?http://(127\.0\.0\.1:\d+)\s")
    assert process.popen.returncode == 0, process.log.read_text()


def output_of(command: Command, stdin: str = "", timeout: float = PATIENCE, **env: str) -> str:
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=timeout, cwd=ROOT, env=os.environ | env
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def report_of(client: Command, job: object) -> Any:
    """Runs a client in another language on a job."""
    return json.loads(output_of(client, json.dumps(job)))
