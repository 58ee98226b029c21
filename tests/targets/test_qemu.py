"""What unicorn runs also verifies on QEMU, whose peripherals are not our own models."""

import socket
import subprocess
from contextlib import contextmanager

import pytest

from perceptc.api.build import build
from perceptc.api.verify import verify
from perceptc.targets.target import load_target
from tests.support import need, need_module
from tests.support.boards import bundled_model

MACHINES = {
    "microbit": ["qemu-system-arm", "-M", "microbit"],
    "stm32f4": ["qemu-system-arm", "-M", "netduinoplus2", "-serial", "null"],  # skips USART1
    "hifive1": ["qemu-system-riscv32", "-M", "sifive_e,revb=true"],
}


@contextmanager
def qemu(firmware):
    machine = MACHINES[firmware.target.name]
    with socket.create_server(("127.0.0.1", 0)) as server:
        line = f"socket,id=line,fd={server.fileno()},server=on,wait=off,nodelay=on"
        command = [*machine, "-display", "none", "-monitor", "none", "-kernel", firmware.elf]
        command += ["-chardev", line, "-serial", "chardev:line"]
        with subprocess.Popen(command, pass_fds=[server.fileno()]) as process:
            try:
                yield f"socket://127.0.0.1:{server.getsockname()[1]}"
            finally:
                process.kill()


@pytest.mark.parametrize(
    ("name", "format"), [("microbit", "int16"), ("stm32f4", "float32"), ("hifive1", "int8")]
)
def test_firmware_verifies_on_qemu(name, format, tmp_path):
    target = load_target(name)
    gcc, zig = (each.program for each in target.compilers)
    compiler = zig if format == "int8" else gcc
    need(MACHINES[name][0], gcc)
    need_module("ziglang")
    model = bundled_model("iris")
    with qemu(build(model, target, format, tmp_path, compiler=compiler).firmware) as port:
        report = verify(model, target, port=port, rows=10, timeout=20)
    assert (report.outcome, report.format, report.real_rows) == ("pass", format, 10)
    assert report.cost.worst > 0  # the port's own timer runs
