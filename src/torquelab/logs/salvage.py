"""An MCAP file that was cut off, made readable up to its last whole record."""

import os
import struct
from pathlib import Path

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # its opcode, and the length of what follows
_FOOTER, _DATA_END = 0x02, 0x0F
_FOOTER_WITHOUT_SUMMARY = _RECORD.pack(_FOOTER, 20) + bytes(20)


def is_cut_off(file: Path) -> bool:
    with file.open("rb") as stream:
        if stream.read(len(_MAGIC)) != _MAGIC:
            return False
        is_bare = stream.seek(-len(_MAGIC), os.SEEK_END) == 0
        return is_bare or stream.read() != _MAGIC


def salvage(file: Path, copy: Path) -> Path:
    """Write the whole records to `copy`, and close it. A reader then scans it, having no index."""
    size = file.stat().st_size
    with file.open("rb") as source, copy.open("wb") as target:
        target.write(source.read(len(_MAGIC)))
        while len(head := source.read(_RECORD.size)) == _RECORD.size:
            opcode, length = _RECORD.unpack(head)
            if opcode in (0, _DATA_END) or length > size - source.tell():
                break
            target.write(head + source.read(length))
        target.write(_FOOTER_WITHOUT_SUMMARY + _MAGIC)
    return copy
