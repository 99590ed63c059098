"""Find the files that are copies of other logs."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from .dsevents import find_dsevents

PREFIX_SIZE = 4096  # bytes: they include timestamps, so different logs rarely share them
CHUNK_SIZE = 2**20  # bytes that are hashed at one time


def remove_copies(paths: list[Path]) -> list[Path]:
    originals = find_originals(paths)
    return [path for path in paths if path not in originals]


def find_originals(paths: list[Path]) -> dict[Path, Path]:
    """Map each of `paths` that equals another file, or the start of another, to the file that is kept.

    The second kind is a copy that was made while the log was being written. Of equal files, the one that is
    kept is the first with a .dsevents file, or else the first.
    """
    groups: dict[bytes, list[Path]] = defaultdict(list)
    for path in paths:
        with suppress(OSError):  # reading the log reports the error
            if path.is_file():
                with path.open("rb") as file:
                    groups[file.read(PREFIX_SIZE)].append(path)
    groups.pop(b"", None)
    originals: dict[Path, Path] = {}
    for group in groups.values():
        if len(group) > 1:
            with suppress(OSError):
                originals |= _find_group_originals(group)
    return originals


def _find_group_originals(paths: list[Path]) -> dict[Path, Path]:
    sizes = {path: path.stat().st_size for path in paths}
    distinct_sizes = sorted(set(sizes.values()))
    originals, paths_by_digest = {}, dict[bytes, Path]()
    for path in sorted(paths, key=lambda path: (-sizes[path], not find_dsevents(path))):
        digests = _hash_prefixes(path, [size for size in distinct_sizes if size <= sizes[path]])
        if digests[-1] in paths_by_digest:
            originals[path] = paths_by_digest[digests[-1]]
        for digest in digests:
            paths_by_digest.setdefault(digest, path)
    return originals


def _hash_prefixes(path: Path, sizes: list[int]) -> list[bytes]:
    """Return the digest of the file's first bytes, for each of the ascending `sizes`."""
    digests, file_hash = [], hashlib.sha256()
    with path.open("rb") as file:
        for size in sizes:
            while chunk := file.read(min(CHUNK_SIZE, size - file.tell())):
                file_hash.update(chunk)
            digests.append(file_hash.digest())
    return digests
