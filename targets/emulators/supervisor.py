"""Runs a command behind a serial port, prints the port, and ends the command with its parent.

The parent holds this script's standard input, which the system closes however the parent ends.
Only the standard library is used, so that it starts in a few milliseconds.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress


def on_pty(command: list[str]) -> tuple[str, "subprocess.Popen[bytes]"]:
    import tty

    inner, outer = os.openpty()  # `outer` stays open, so that clients can come and go
    tty.setraw(outer)
    return os.ttyname(outer), subprocess.Popen(command, stdin=inner, stdout=inner)


def on_socket(command: list[str]) -> tuple[str, "subprocess.Popen[bytes]"]:
    """For Windows, which has no pty: a loopback socket that serves one client at a time."""
    import socket

    server = socket.create_server(("127.0.0.1", 0))
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    client = socket.socket()

    def to_child() -> None:
        nonlocal client
        while child.stdin:
            client, _ = server.accept()
            with client, suppress(OSError):
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while data := client.recv(4096):
                    child.stdin.write(data)

    def from_child() -> None:
        while child.stdout and (data := child.stdout.read(4096)):
            with suppress(OSError):
                client.sendall(data)

    for relay in (to_child, from_child):
        threading.Thread(target=relay, daemon=True).start()
    return f"socket://127.0.0.1:{server.getsockname()[1]}", child


def main(command: list[str]) -> None:
    try:
        port, child = (on_pty if hasattr(os, "openpty") else on_socket)(command)
    except OSError as error:
        sys.exit(error.strerror)
    asked = threading.Event()

    def watch_parent() -> None:
        os.read(0, 1)
        asked.set()
        child.kill()

    threading.Thread(target=watch_parent, daemon=True).start()
    with suppress(OSError):
        os.write(1, f"{port}\n".encode())
    status = child.wait()
    if not asked.is_set():
        sys.exit(f"(status {status})")


if __name__ == "__main__":
    main(sys.argv[1:])
