"""A NATS server of a test's own, on loopback."""

import json
import os
import select
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def wait_for(condition: Callable[[], object], seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s")
        time.sleep(0.02)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class NatsServer:
    def __init__(self, storage: Path, *flags: str | Path) -> None:
        program = shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "install nats-server"
        self.port = free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        self.command = [
            program,
            "-a",
            "127.0.0.1",
            "-p",
            f"{self.port}",
            "-js",
            "-sd",
            storage,
            *flags,
        ]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(self.command, stderr=subprocess.DEVNULL)
        wait_for(self.listens)

    def listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def ask_jet_stream(self, request: str, body: object = None) -> Any:
        text = "" if body is None else json.dumps(body)
        with socket.create_connection(("127.0.0.1", self.port), 60) as client:
            client.sendall(
                f"SUB done 1\r\nPUB $JS.API.{request} done {len(text)}\r\n{text}\r\n".encode()
            )
            with client.makefile("r") as stream:
                answer = json.loads(next(line for line in stream if line.startswith("{")))
        assert "error" not in answer, answer
        return answer

    def relay(self, client: socket.socket, before_sending: Callable[[bytes], None]) -> None:
        """Carries a client's connection to the server, until either closes it."""
        with client, socket.create_connection(("127.0.0.1", self.port), 60) as server:
            while ready := select.select([client, server], [], [], 60)[0]:
                if not (data := ready[0].recv(1 << 16)):
                    return
                if ready[0] is client:
                    before_sending(data)
                (server if ready[0] is client else client).sendall(data)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
