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


def rp2040_uf2(contents: bytes, origin: int) -> bytes:
    """UF2 for the RP2040, with the CRC that its ROM wants after the second boot stage."""
    contents = contents[:252] + _boot_crc(contents[:252]).to_bytes(4, "little") + contents[256:]
    pages = [contents[offset : offset + 256] for offset in range(0, len(contents), 256)]
    has_family, rp2040 = 0x2000, 0xE48BFF56
    return b"".join(
        struct.pack(
            "<8I476sI",
            *(0x0A324655, 0x9E5D5157, has_family, origin + 256 * number, 256),
            *(number, len(pages), rp2040, page, 0x0AB16F30),
        )
        for number, page in enumerate(pages)
    )


def _boot_crc(data: bytes) -> int:
    """CRC-32/MPEG-2: zlib's polynomial, with no bits reflected and no final inversion."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte << 24
        for _ in range(8):
            crc = crc << 1 ^ (0x104C11DB7 if crc >> 31 else 0)
    return crc


ENCODERS: dict[str, Callable[[bytes, int], bytes]] = {
    "hex": intel_hex,
    "bin": lambda contents, origin: contents,
    "uf2": rp2040_uf2,
}
