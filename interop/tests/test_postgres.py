"""The store's own tests, on a real PostgreSQL."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import rig


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@pytest.fixture
def database_url() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as name:
        folder, programs = Path(name), rig.CACHE / "postgres"
        options: dict[str, Any] = {"cwd": folder}
        password, port = secrets.token_hex(), free_port()
        (folder / "password").write_text(password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            for path in folder, folder / "password":
                shutil.chown(path, "nobody")
            options |= {"user": "nobody", "group": 65534, "extra_groups": []}
            if subprocess.run(["test", "-x", programs], **options).returncode:  # as in a clone under /root
                # A plain copy would still look for its files in the old place.
                original, programs = programs, folder / "programs"
                rig.output_of(["micromamba", "create", "--yes", "--prefix", programs, "--clone", original], timeout=600)

        settings = ["--pgdata=data", "--username=tamis", "--pwfile=password", "--auth=scram-sha-256"]
        initdb: rig.Command = [programs / "bin/initdb", *settings, "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(initdb, check=True, timeout=rig.PATIENCE, **options)
        serve: rig.Command = [programs / "bin/postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with rig.running(serve, folder / "log", **options) as server:
            server.expect("(ready to accept connections)")
            yield f"postgres://tamis:{password}@127.0.0.1:{port}/postgres?sslmode=disable"


def test_store(database_url: str) -> None:
    command = ["go", "test", "-count=1", "-v", "./internal/store"]
    output = rig.output_of(command, timeout=600, TAMIS_TEST_DATABASE_URL=database_url)
    on_postgres = [line.split()[1] for line in output.splitlines() if "--- " in line and "/postgres" in line]
    assert set(on_postgres) == {"PASS:"}, output
