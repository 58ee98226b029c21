"""Each kind of project is built, and run as far as the tools here allow."""

import configparser
import os
import subprocess
from dataclasses import replace

import pytest

from perceptc import InputError, verify
from perceptc.api.project import export_project
from perceptc.harness.port import Line, Port
from perceptc.model import reference
from perceptc.model.quantise import quantise
from perceptc.targets.build import Firmware
from perceptc.targets.emulate import emulate, serve
from perceptc.targets.target import load_target
from tests.support import need
from tests.support.arduino import ARDUINO, build_sketch
from tests.support.models import COUNTS, random_model
from tests.support.native import run
from tests.support.streams import pushed, random_windowed

MODEL, X = random_model(3, features=20, classes=3, kinds=COUNTS)
MODEL = replace(MODEL, classes=("shut", "ajar", "wide open"))
LABELS = [MODEL.classes[i] for i in reference.run(quantise(MODEL), X[:6]).labels]
LINES = [",".join(f"{x:.0f}" for x in row).encode() + b"\r\n" for row in X[:6]]
WINDOWED, SAMPLES = random_windowed(0, length=16, hop=8)


def on_the_uno(sketch, folder):
    """Build a sketch against the libraries in `folder`, and start it on the simulated Uno."""
    need("simavr")
    elf = build_sketch(sketch, folder)
    return emulate(Firmware(load_target("uno"), "arduino-builder", elf, elf, None, None, None))


def test_the_arduino_library_verifies_inside_a_sketch_that_does_other_things(tmp_path):
    library = tmp_path / "libraries" / "door"
    export_project(MODEL, "arduino", library, name="door", target="uno")
    sketch = library / "examples" / "Verify" / "Verify.ino"
    busy = 'void loop() {\n  delay(3);\n  if (millis() % 16 == 0) Serial.println("t=21.5");'
    sketch.write_text(sketch.read_text().replace("void loop() {", busy))
    with on_the_uno(sketch, tmp_path) as uno:
        report = verify(MODEL, port=uno.port, data=X[:20])
    assert report
    assert report.cost.unit == "microseconds"
    assert 20 < report.cost.mean < 5000


def test_the_arduino_example_prints_labels(tmp_path):
    library = tmp_path / "libraries" / "door"
    export_project(MODEL, "arduino", library, name="door")
    with (
        on_the_uno(library / "examples" / "Predict" / "Predict.ino", tmp_path) as uno,
        Port(uno.port, Line()) as port,
    ):
        for line, label in zip(LINES, LABELS, strict=True):
            port.write(line)
            answer = b""
            while not answer.endswith(b"\n") and (more := port.read(10)):
                answer += more
            assert answer.decode().strip() == label


@pytest.mark.parametrize("model", [MODEL, WINDOWED], ids=["rows", "windows"])
def test_the_platformio_sources_compile_against_the_arduino_core(tmp_path, model):
    need("avr-g++", "arduino-builder")
    export_project(model, "platformio", tmp_path, target="uno")
    settings = configparser.ConfigParser()
    settings.read(tmp_path / "platformio.ini")
    assert (settings["env"]["platform"], settings["env"]["board"]) == ("atmelavr", "uno")
    core = ARDUINO / "hardware" / "arduino" / "avr"
    flags = ["-mmcu=atmega328p", "-DF_CPU=16000000L", "-std=gnu++11", "-Os", "-Wall", "-Werror"]
    flags += ["-Iinclude", f"-I{core}/cores/arduino", f"-I{core}/variants/standard"]
    run(["avr-g++", *flags, "-c", "src/predict.cpp", "src/verify.cpp"], tmp_path)
    assert {path.stem for path in tmp_path.glob("*.o")} == {"predict", "verify"}


def build_and_run(folder, *arguments):
    need("cmake", "make", "cc")
    run(["cmake", "-B", "build", "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"], folder)
    run(["cmake", "--build", "build"], folder)
    printed = run([folder / "build" / "predict"], folder, b"".join(LINES))
    assert printed.decode().splitlines() == LABELS
    with serve([str(folder / "build" / "verify"), *arguments], "verify", "ns") as program:
        assert verify(MODEL, port=program.port)


def test_the_cmake_project_runs_alone_and_inside_another(tmp_path):
    export_project(MODEL, "cmake", tmp_path / "door model", name="door", format="int16")
    build_and_run(tmp_path / "door model", "-")
    assert subprocess.run([tmp_path / "door model/build/predict"], input=b"1,2").returncode == 1
    (tmp_path / "app.c").write_text('#include "door.h"\nint main(void) { return !*door_label(0); }')
    (tmp_path / "CMakeLists.txt").write_text(
        'cmake_minimum_required(VERSION 3.13)\nproject(app C)\nadd_subdirectory("door model")\n'
        "add_executable(predict app.c)\ntarget_link_libraries(predict perceptc::door)\n"
    )
    for command in (["cmake", "-B", "build"], ["cmake", "--build", "build"], ["build/predict"]):
        run(command, tmp_path)


def test_the_example_of_a_windowed_model_prints_a_label_per_window(tmp_path):
    need("cc")
    export_project(WINDOWED, "cmake", tmp_path)
    run(["cc", "-Iinclude", "predict.c", "-o", "predict"], tmp_path)
    lines = "".join(" ".join(map(str, sample)) + "\n" for sample in SAMPLES)
    results = pushed(quantise(WINDOWED), SAMPLES)[:, 0]
    printed = run([tmp_path / "predict"], tmp_path, lines.encode()).decode().splitlines()
    assert printed == [str(WINDOWED.classes[index]) for index in results[results >= 0]] != []


STAND_IN_SDK = {
    "external/pico_sdk_import.cmake": """
macro(pico_sdk_init)
  add_library(pico_stdlib INTERFACE)
  target_include_directories(pico_stdlib INTERFACE "$ENV{PICO_SDK_PATH}")
endmacro()
foreach(name pico_enable_stdio_usb pico_enable_stdio_uart pico_add_extra_outputs)
  function(${name} program)
    get_target_property(sources ${program} SOURCES)
  endfunction()
endforeach()
""",
    "pico/stdlib.h": """
#include <stdint.h>
#include <stdio.h>
static inline int stdio_init_all(void) { return !setvbuf(stdout, NULL, _IONBF, 0); }
static inline int putchar_raw(int c) { return putchar(c); }
static inline int getchar_timeout_us(uint32_t timeout) { (void)timeout; return getchar(); }
static inline uint32_t time_us_32(void) { return 0; }
""",
}


def test_the_pico_project_runs_on_a_stand_in_for_the_sdk(tmp_path, monkeypatch):
    need("c++")
    for name, text in STAND_IN_SDK.items():
        (tmp_path / "sdk" / name).parent.mkdir(parents=True)
        (tmp_path / "sdk" / name).write_text(text)
    monkeypatch.setitem(os.environ, "PICO_SDK_PATH", str(tmp_path / "sdk"))
    export_project(MODEL, "pico-sdk", tmp_path / "project", target="pico")
    build_and_run(tmp_path / "project")


def test_exporting_again_replaces_the_model_and_keeps_the_users_work(tmp_path):
    first = export_project(MODEL, "cmake", tmp_path)
    (tmp_path / "predict.c").write_text("mine")
    second = export_project(MODEL, "cmake", tmp_path, format="float32")
    assert second.kept == [tmp_path / "predict.c"]
    assert (tmp_path / "predict.c").read_text() == "mine"
    assert (tmp_path / "include" / "model.h").read_text() == second.header.text != first.header.text


@pytest.mark.parametrize(
    ("obstacle", "options", "words"),
    [
        ("src/model.h", {}, "perceptc did not write it"),
        ("examples", {}, "in the way"),
        ("notes.txt", {"name": "signal"}, "system header"),
        ("notes.txt", {"project": "keil"}, "Choose from"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, obstacle, options, words):
    (tmp_path / obstacle).parent.mkdir(exist_ok=True)
    (tmp_path / obstacle).write_text("mine")
    with pytest.raises(InputError, match=words):
        export_project(MODEL, output=tmp_path, **{"project": "arduino"} | options)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]
