"""The C harness by itself."""

from pathlib import Path

import pytest

from perceptc.codegen.firmware import firmware_sources, harness_sources
from perceptc.codegen.header import render_header
from perceptc.model.quantise import quantise
from perceptc.targets.target import PORTS
from tests.support import need
from tests.support.learners import random_learner
from tests.support.models import COUNTS, random_model
from tests.support.native import LANGUAGES, STRICT, run
from tests.support.wire import write_harness

MODEL, _ = random_model(0, features=40, classes=20, kinds=COUNTS)


@pytest.mark.parametrize("frame", [63, 255])
def test_fuzzing_finds_nothing_under_the_sanitisers(tmp_path, frame):
    need("cc")
    write_harness(quantise(MODEL, "int16"), tmp_path)
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-I."]
    fuzz = Path(__file__).with_name("fuzz.c")
    run(["cc", *flags, f"-DMODEL_VERIFY_FRAME={frame}", fuzz, "-o", "fuzz"], tmp_path)
    replies_of_each_kind = [int(count) for count in run([tmp_path / "fuzz"], tmp_path).split()]
    assert min(replies_of_each_kind) > 100


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    "compiler", [["gcc"], ["clang"], ["avr-gcc", "-mmcu=atmega328p"]], ids=lambda words: words[0]
)
def test_harnesses_share_a_file_without_warnings(tmp_path, compiler, language):
    need(compiler[0])
    source = ""
    for name, model, format in [
        ("a", MODEL, "int8"),
        ("b", random_model(1)[0], "float32"),
        ("c", random_learner(2, spare_classes=1)[0], "int16"),
    ]:
        device = quantise(model, format, force=True)
        for file, text in harness_sources(
            render_header(device, name, optimize="size"), device
        ).items():
            (tmp_path / file).write_text(text)
        source += f'#include "{name}_verify.h"\n'
        source += (
            f"void {name}({name}_verify_t *v, uint8_t byte) {{ {name}_verify_feed(v, byte); }}\n"
        )
    (tmp_path / "both.c").write_text(source)
    run([*compiler, *LANGUAGES[language], *STRICT, "-pedantic", "-Os", "-c", "both.c"], tmp_path)
    assert (tmp_path / "both.o").stat().st_size


@pytest.mark.parametrize("level", ["-O2", "-O3", "-Os"])
def test_the_harness_and_a_learner_need_no_c_library(tmp_path, level):
    need("arm-none-eabi-gcc")
    device = quantise(random_learner(0, 40, 3, spare_classes=1)[0], force=True)
    for file, text in firmware_sources(render_header(device, optimize="size"), device).items():
        (tmp_path / file).write_text(text)
    flags = ["-mcpu=cortex-m0", "-mthumb", level, f"-I{PORTS}"]
    run(["arm-none-eabi-gcc", *flags, "-c", "main.c"], tmp_path)
    undefined = run(["arm-none-eabi-nm", "-uj", "main.o"], tmp_path).decode().split()
    assert {name for name in undefined if not name.startswith("__gnu_thumb1")} == {
        *("port_init", "port_read", "port_ticks", "port_write")
    }
