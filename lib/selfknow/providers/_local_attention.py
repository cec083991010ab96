"""Attention for one flat run of tokens from many rows, over keys and values that the rows share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface

NAME = "selfknow_shared"
_GROUP_QUERIES = 32  # more would spend longer on other rows' masked keys than it saves on reading the shared ones
_KEY_MULTIPLE = 64  # CPU kernels are compiled for each shape, so keep the shapes few


@dataclass(frozen=True)
class Span:
    """The tokens of one row that a step computes."""

    path: list[int]  # the slot of each of the row's tokens
    tokens: list[int]
    positions: list[int]


class Step:
    """One forward pass. `cache` is [layer, slot, key or value, head, feature]."""

    def __init__(self, spans: list[Span], cache: torch.Tensor) -> None:
        spans = sorted(spans, key=lambda span: span.path)  # rows with a common prefix become neighbours
        self._cache = cache
        self._groups = [_Group(group, cache) for group in _grouped(spans)]
        slots = [span.path[position] for span in spans for position in span.positions]
        self.index_of = {slot: index for index, slot in enumerate(slots)}
        self._slots = torch.tensor(slots, device=cache.device)
        self.tokens = torch.tensor([[span.tokens[p] for span in spans for p in span.positions]], device=cache.device)
        self.positions = torch.tensor([[p for span in spans for p in span.positions]], device=cache.device)

    def attend(
        self, layer: int, query: torch.Tensor, new: torch.Tensor, scale: float | None, window: int | None
    ) -> torch.Tensor:
        cache = self._cache[layer]
        cache.index_copy_(0, self._slots, new.to(cache.dtype))
        outputs = []
        for group, queries in zip(self._groups, query.split([g.queries for g in self._groups], 2), strict=True):
            keys, values = cache.index_select(0, group.slots).permute(1, 2, 0, 3).split(1)
            output = torch.nn.functional.scaled_dot_product_attention(
                queries, keys, values, group.mask(window), scale=scale, enable_gqa=keys.shape[1] != query.shape[1]
            )
            outputs.append(output.transpose(1, 2))
        return torch.cat(outputs, 1)


class _Group:
    """Rows that attend together, so that their common prefix is read once. A mask hides each from the others."""

    def __init__(self, spans: list[Span], cache: torch.Tensor) -> None:
        paths = [np.array(span.path) for span in spans]
        slots = np.unique(np.concatenate(paths))
        padded = np.pad(slots, (0, -len(slots) % _KEY_MULTIPLE), mode="edge")
        self.queries = sum(len(span.positions) for span in spans)
        self._distance = np.full((self.queries, len(padded)), -1)  # from each query back to each key of its own row
        first = 0
        for span, path in zip(spans, paths, strict=True):
            last = first + len(span.positions)
            self._distance[first:last, slots.searchsorted(path)] = np.subtract.outer(span.positions, range(len(path)))
            first = last
        self.slots = torch.from_numpy(padded).to(cache.device)
        self._dtype = cache.dtype
        self._masks: dict[int | None, torch.Tensor] = {}

    def mask(self, window: int | None) -> torch.Tensor:
        if window not in self._masks:
            visible = (self._distance >= 0) & (self._distance < (window or np.inf))
            self._masks[window] = torch.from_numpy(np.where(visible, 0, -np.inf)).to(self._dtype).to(self.slots.device)
        return self._masks[window]


def _grouped(spans: list[Span]) -> Iterator[list[Span]]:
    group, queries = [spans[0]], len(spans[0].positions)
    for span in spans[1:]:
        third = len(span.path) // 3
        shares_a_third = span.path[third : third + 1] == group[-1].path[third : third + 1]
        if not shares_a_third or queries + len(span.positions) > _GROUP_QUERIES:
            yield group
            group, queries = [], 0
        group.append(span)
        queries += len(span.positions)
    yield group


def _attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    step: Step,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    new = torch.cat([key, value]).permute(2, 0, 1, 3)
    return step.attend(module.layer_idx, query, new, scaling, sliding_window), None


AttentionInterface.register(NAME, _attention)
