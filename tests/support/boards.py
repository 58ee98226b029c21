"""Targets whose tools are installed, small firmware for them, and models of the bundled sets."""

from functools import cache

from perceptc.api.train import train
from perceptc.targets import tools
from perceptc.targets.build import build
from perceptc.targets.emulate import can_emulate
from perceptc.targets.target import load_target
from tests.support import need

TWINS = ("microbit2", "esp32s3")
"""Targets that build and run as another one does, nano33ble and esp32, with other memories."""


def ready(name, compiler=None):
    """The target, if it can be built and emulated here. Otherwise skips, or in CI fails."""
    target = load_target(name)
    if not can_emulate(target):
        need(f"a compiler or the emulator for {name}")
    if compiler and not tools.find(compiler):
        need(compiler)
    return target


def build_loop(body, target, folder, before="", compiler=None):
    """Firmware that runs `body` for ever, once its port is up."""
    main = f'#include "port.h"\n{before}\nint main(void) {{ port_init(); for (;;) {{ {body} }} }}\n'
    return build({"main.c": main}, target, folder, compiler)


@cache
def bundled_model(name):
    return train(name, holdout=0).model
