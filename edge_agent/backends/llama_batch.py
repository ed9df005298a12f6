"""Converts a decoder call into llama.cpp batches."""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import llama_cpp
import numpy as np

from edge_agent.arrays import Array, Floats

MOST_OUTPUTS = 16  # per batch, which also limits branches; llama.cpp reserves logits for each


@dataclass(frozen=True)
class Call:
    """The arguments of one decoder call.

    `vectors` are placed from position `start`, and `wanted` indexes those that need an output. Each
    branch continues from `vectors`, and does not attend to the other branches.
    """

    start: int
    vectors: Floats
    wanted: Sequence[int]
    branches: Sequence[Floats]

    @property
    def size(self) -> int:
        return len(self.vectors) + sum(map(len, self.branches))


def _pointer(array: Array, kind: Any) -> object:
    return array.ctypes.data_as(ctypes.POINTER(kind))


class Layout:
    """The arrays behind a call's batches: embeddings, positions, sequence ids and output flags.

    Each branch is a llama.cpp sequence, and the shared prefix belongs to all of them.
    """

    def __init__(self, call: Call, sequences: Sequence[int]) -> None:
        """Lay `call` out. `sequences` holds its own id, then one for each branch but the first."""
        shared, lengths = len(call.vectors), [len(branch) for branch in call.branches]
        fork = call.start + shared
        joined = np.concatenate([call.vectors, *call.branches]) if lengths else call.vectors
        self._vectors = np.ascontiguousarray(joined, np.float32)
        runs = [np.arange(call.start, fork), *(np.arange(fork, fork + n) for n in lengths)]
        self._positions = np.concatenate(runs).astype(np.int32)
        self._sequence_counts = np.ones(call.size, np.int32)
        self._sequence_counts[:shared] = max(1, len(lengths))
        # Each position's list of sequence ids is a slice of this array.
        self._sequences = np.array(sequences, np.int32)
        first = np.repeat([0, *range(len(lengths))], [shared, *lengths])
        self._lists = self._sequences.ctypes.data + first.astype(np.uintp) * np.uintp(4)
        ends = (shared - 1 + np.cumsum(lengths, dtype=int)).tolist()
        self.outputs: list[int] = [range(shared)[index] for index in call.wanted] + ends
        self._wanted = np.zeros(call.size, np.int8)
        self._wanted[self.outputs] = 1

    @staticmethod
    def of_pieces(pieces: Mapping[int, Floats], sequences: Sequence[int]) -> "Layout":
        """Lay out each piece in its own sequence, from the position given by its key.

        No outputs are requested.
        """
        branches = list(pieces.values())
        layout = Layout(Call(0, branches[0][:0], (), branches), sequences)
        layout._positions += np.repeat(list(pieces), [len(v) for v in branches]).astype(np.int32)
        layout.outputs, layout._wanted[:] = [], 0
        return layout

    def batches(self, largest: int) -> Iterator[tuple[range, llama_cpp.llama_batch]]:
        """Yield batches of at most `largest` positions, each with the indices that it covers.

        A batch points into this layout's arrays, so nothing is copied for it.
        """
        start = 0
        while start < len(self._vectors):
            ahead = sorted({index for index in self.outputs if index >= start})
            stop = min(start + largest, len(self._vectors), *ahead[MOST_OUTPUTS:])
            batch = llama_cpp.llama_batch(
                n_tokens=stop - start,
                embd=_pointer(self._vectors[start:], ctypes.c_float),
                pos=_pointer(self._positions[start:], ctypes.c_int32),
                n_seq_id=_pointer(self._sequence_counts[start:], ctypes.c_int32),
                seq_id=_pointer(self._lists[start:], ctypes.POINTER(ctypes.c_int32)),
                logits=_pointer(self._wanted[start:], ctypes.c_int8),
            )
            yield range(start, stop), batch
            start = stop
