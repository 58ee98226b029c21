"""The file formats that boards take their firmware in."""

import struct
from collections.abc import Callable


def intel_hex(contents: bytes, origin: int) -> bytes:
    """Intel HEX with 32-bit addresses. `origin` is a multiple of 16."""
    records = []
    for offset in range(0, len(contents), 16):
        high, low = divmod(origin + offset, 0x10000)
        if offset == 0 or low == 0:
            records.append(_record(4, 0, high.to_bytes(2, "big")))
        records.append(_record(0, low, contents[offset : offset + 16]))
    return "".join([*records, _record(1, 0, b"")]).encode()


def _record(kind: int, address: int, data: bytes) -> str:
    body = struct.pack(">BHB", len(data), address, kind) + data
    return f":{body.hex().upper()}{-sum(body) & 0xFF:02X}\n"


ENCODERS: dict[str, Callable[[bytes, int], bytes]] = {
    "hex": intel_hex,
    "bin": lambda contents, origin: contents,
}
