"""Reading the files that users name."""

from pathlib import Path

from torquelab.errors import InputError

Tree = tuple[tuple[Path, bytes], ...]  # each file by its path from the top, which may be the file

_LEAST_BYTES_ON_DISK = 4096  # so that a limit in bytes bounds the number of files too


def read_bytes(path: Path, most: int) -> bytes:
    """Return a file's content, refusing one of more than `most` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > most:
        raise InputError(f"{path} is larger than the limit of {most / 2**20:g} MiB")
    return content


def read_tree(top: Path, most: int) -> Tree:
    """Return the content of a file, or of all files in a folder, up to `most` bytes in all."""
    files, size = [], 0
    for file in filter(Path.is_file, top.rglob("*") if top.is_dir() else [top]):
        files.append(file)
        size += max(file.stat().st_size, _LEAST_BYTES_ON_DISK)
        if size > most:
            raise InputError(f"{top} is larger than the limit of {most / 2**20:g} MiB")
    return tuple((file.relative_to(top), read_bytes(file, most)) for file in sorted(files))


def write_tree(top: Path, tree: Tree) -> None:
    if not tree:
        top.mkdir(parents=True)
    for inside, content in tree:
        (top / inside).parent.mkdir(parents=True, exist_ok=True)
        (top / inside).write_bytes(content)
