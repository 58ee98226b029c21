"""Image files, read back by programs that are not ours."""

import random
import struct
import subprocess

import pytest

from perceptc.targets.images import intel_hex, rp2040_uf2
from tests.support import need


@pytest.mark.parametrize("origin", [0, 0x0800_0000, 0x2001_0000, 0xFFF0])
@pytest.mark.parametrize("size", [1, 16, 70_001])
def test_objcopy_reads_the_hex_back(origin, size, tmp_path):
    need("objcopy", "objdump")
    contents = random.Random(size).randbytes(size)
    (tmp_path / "a.hex").write_bytes(intel_hex(contents, origin))
    subprocess.run(["objcopy", "-Iihex", "-Obinary", "a.hex", "a.bin"], cwd=tmp_path, check=True)
    assert (tmp_path / "a.bin").read_bytes() == contents
    assert f" {origin:08x} " in subprocess.getoutput(f"objdump -h '{tmp_path}/a.hex'")


def test_uf2_blocks_are_numbered_and_marked_for_the_rp2040():
    contents = random.Random(0).randbytes(600)
    blocks = list(struct.iter_unpack("<4s7I476sI", rp2040_uf2(contents, 0x1000_0000)))
    assert [block[:8] for block in blocks] == [
        (b"UF2\n", 0x9E5D5157, 0x2000, 0x1000_0000 + 256 * n, 256, n, 3, 0xE48BFF56)
        for n in range(3)
    ]
    assert {block[9] for block in blocks} == {0x0AB16F30}
    stored = b"".join(block[8][:256] for block in blocks)
    assert (stored[:252], stored[256:600]) == (contents[:252], contents[256:])
