"""Lines with their numbers shrunk to a digit. A million lines have few shapes to study."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rheoid.threads import in_threads

Bytes = NDArray[np.uint8]
Indices = NDArray[np.intp]

MOST_THREADS = 8  # each holds a piece of the file
_BLOCK = 1 << 20  # Small enough to stay in the processor's cache.


class Survey(NamedTuple):
    """`starts` has the offset of each line, then of the end.

    The lines come in runs: the next `lengths[i]` of them have the shape `shapes[kinds[i]]`.
    """

    starts: NDArray[np.int32]
    shapes: list[str]
    kinds: Indices
    lengths: Indices


def survey(data: bytes) -> Survey:
    index: dict[bytes, int] = defaultdict(count().__next__)
    starts, kinds, lengths = [], [], []
    for begins, shapes, runs in in_threads(_runs, list(blocks(data)), MOST_THREADS):
        starts.append(begins)
        kinds.append(np.fromiter(map(index.__getitem__, shapes), np.intp))
        lengths.append(runs)
    starts.append(np.array([len(data)], np.int32))
    # Three digits pass for a group of thousands as well as for a number.
    texts = [decode(shape.replace(b"\0", b"").replace(b"\1", b"000")) for shape in index]
    return Survey(np.concatenate(starts), texts, np.concatenate(kinds), np.concatenate(lengths))


def blocks(data: bytes) -> Iterator[tuple[int, Bytes]]:
    """Views of whole lines of `data`, each with its offset."""
    start = len(BOM_UTF8) if data.startswith(BOM_UTF8) else 0
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        yield start, np.frombuffer(data, np.uint8, end - start, start)
        start = end


def decode(line: bytes) -> str:
    return line.decode(errors="replace").rstrip("\r\n")


def _runs(piece: tuple[int, Bytes]) -> tuple[NDArray[np.int32], list[bytes], Indices]:
    """Where the lines of a block start, and the shape and length of each run of like lines."""
    start, block = piece
    if block[-1] != ord("\n"):
        block = np.append(block, np.uint8(ord("\n")))
    number = _in_numbers(block)
    # A shape has two bytes for each byte outside the numbers: 1 if it follows one, and itself.
    kept = np.flatnonzero(~number)
    pairs = np.empty((len(kept), 2), np.uint8)
    pairs[:, 0], pairs[:, 1] = number.take(kept - 1), (others := block.take(kept))
    bounds = np.append(0, np.flatnonzero(others == ord("\n")) + 1)
    firsts = _changes(pairs.view(np.uint16).ravel(), bounds)
    text, spans = pairs.tobytes(), 2 * bounds[[firsts, firsts + 1]]
    shapes = [text[a:b] for a, b in zip(*spans.tolist(), strict=True)]
    begins = np.append(start, kept.take(bounds[1:-1] - 1) + (start + 1)).astype(np.int32)
    return begins, shapes, np.diff(firsts, append=len(begins))


def _in_numbers(block: Bytes) -> NDArray[np.bool_]:
    """The digits, and each sign, point or exponent's letter that leads on to one."""
    digit = block - np.uint8(ord("0")) < 10
    number = block - np.uint8(ord("-")) < 2  # A minus sign or a point.
    number |= block == ord("+")
    number[:-1] &= digit[1:]
    number |= digit
    if block.max() >= ord("E"):
        number[1:-1] |= (block[1:-1] | 32 == ord("e")) & digit[:-2] & number[2:]
    return number


def _changes(codes: NDArray[np.uint16], bounds: Indices) -> Indices:
    """The lines that may differ from the one before. Those of the usual size are compared."""
    sizes = np.diff(bounds)
    usual = np.bincount(sizes[:100]).argmax()
    odd = sizes != usual
    changed = np.append(True, odd[1:] | odd[:-1])
    unlike = np.flatnonzero(codes[usual:] != codes[:-usual]) + usual
    changed[np.searchsorted(bounds, unlike, "right") - 1] = True
    return np.flatnonzero(changed)
