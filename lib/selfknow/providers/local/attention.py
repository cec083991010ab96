"""Attention for one flat run of tokens from many rows, over keys and values that the rows share."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import embedding_bag, scaled_dot_product_attention
from transformers import AttentionInterface

NAME = "selfknow_shared"
_GROUP_QUERIES = 32  # more would spend longer on other rows' masked keys than it saves on reading the shared ones
_LENGTH_RATIO = 1.5  # rows in one group differ in length by less than this factor
_KEY_MULTIPLE = 64  # CPU kernels are compiled for each shape, so keep the shapes few


@dataclass(frozen=True)
class Span:
    """The tokens of one row that a step computes."""

    path: list[int]  # the slot of each of the row's tokens
    tokens: list[int]
    positions: list[int]


class Step:
    """One forward pass.

    `cache` is [layer, key or value, head, slot, feature]. One head's keys lie together, so a prefix that many rows
    share is still in the processor's cache when the next row reads it.
    """

    def __init__(self, spans: list[Span], cache: torch.Tensor) -> None:
        spans = sorted(spans, key=lambda span: span.path)  # rows with a common prefix become neighbours
        self._cache = cache
        in_place = cache.device.type == "cpu"  # the sparse kernels are used only there
        writing = [span for span in spans if in_place and len(span.positions) == 1]
        reading = [span for span in spans if not (in_place and len(span.positions) == 1)]
        self._groups: list[_Writers | _Group] = [_Writers(group) for group in _by_length(writing)]
        self._groups += [_Group(group, cache) for group in _by_prefix(reading)]
        spans = [span for group in self._groups for span in group.spans]
        slots = [span.path[position] for span in spans for position in span.positions]
        self.index_of = {slot: index for index, slot in enumerate(slots)}
        self._slots = torch.tensor(slots, device=cache.device)
        self.tokens = torch.tensor([[span.tokens[p] for span in spans for p in span.positions]], device=cache.device)
        self.positions = torch.tensor([[p for span in spans for p in span.positions]], device=cache.device)

    def attend(
        self, layer: int, query: torch.Tensor, new: torch.Tensor, scale: float | None, window: int | None
    ) -> torch.Tensor:
        """Stores this pass's `new` keys and values for one layer, and returns that layer's attention output."""
        cache = self._cache[layer]
        cache.index_copy_(2, self._slots, new.to(cache.dtype))
        parts = query.to(cache.dtype).split([group.queries for group in self._groups], 2)
        outputs = [group.attend(part, cache, scale, window) for group, part in zip(self._groups, parts, strict=True)]
        return torch.cat(outputs, 1).to(query.dtype)


class _Writers:
    """Rows with one new token each. Copying their keys would cost more than the sums, so they are read in place."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans, self.queries = spans, len(spans)
        paths = [span.path[: span.positions[0] + 1] for span in spans]
        longest = max(map(len, paths))
        self._slots = torch.tensor([path + path[-1:] * (longest - len(path)) for path in paths])
        self._distance = torch.tensor([span.positions for span in spans]) - torch.arange(longest)
        self._patterns: dict[int | None, torch.Tensor] = {}

    def attend(self, query: torch.Tensor, cache: torch.Tensor, scale: float | None, window: int | None) -> torch.Tensor:
        _, key_heads, _, features = cache.shape
        keys, values = cache.flatten(1, 2)
        queries = query[0].unflatten(0, (key_heads, -1)).transpose(1, 2)  # [key head, row, its query heads, feature]
        if window not in self._patterns:
            self._patterns[window] = self._pattern(queries.shape[2], cache, window)
        pattern = self._patterns[window]
        scores = torch.sparse.sampled_addmm(pattern, queries.flatten(0, 2), keys.T, alpha=scale or features**-0.5)
        weights = scores.values().view(pattern.shape[0], -1).softmax(1)
        output = embedding_bag(pattern.col_indices().view_as(weights), values, mode="sum", per_sample_weights=weights)
        return output.view(queries.shape).transpose(0, 1).flatten(1, 2)[None]

    def _pattern(self, heads_per_key: int, cache: torch.Tensor, window: int | None) -> torch.Tensor:
        """Returns a sparse mask, with a line for each query and a column for each key in the cache."""
        _, key_heads, slots, _ = cache.shape
        rows, longest = self._slots.shape
        first_keys = torch.arange(key_heads) * slots
        columns = first_keys.view(-1, 1, 1, 1) + self._slots[:, None].expand(rows, heads_per_key, longest)
        visible = (self._distance >= 0) & (self._distance < (window or torch.inf))
        mask = torch.where(visible, 0, -torch.inf)[:, None].expand_as(columns)
        starts = torch.arange(0, columns.numel() + 1, longest)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that sparse tensors are in beta
            shape = (len(starts) - 1, key_heads * slots)
            return torch.sparse_csr_tensor(starts, columns.flatten(), mask.flatten(), shape, check_invariants=False)


class _Group:
    """Rows that attend together, so that their common prefix is read once. A mask hides each from the others."""

    def __init__(self, spans: list[Span], cache: torch.Tensor) -> None:
        self.spans, paths = spans, [np.array(span.path) for span in spans]
        slots = np.unique(np.concatenate(paths))
        padded = np.pad(slots, (0, -len(slots) % _KEY_MULTIPLE), mode="edge")
        self.queries = sum(len(span.positions) for span in spans)
        self._distance = np.full((self.queries, len(padded)), -1)  # from each query back to each key of its own row
        first = 0
        for span, path in zip(spans, paths, strict=True):
            last = first + len(span.positions)
            self._distance[first:last, slots.searchsorted(path)] = np.subtract.outer(span.positions, range(len(path)))
            first = last
        self._slots = torch.from_numpy(padded).to(cache.device)
        self._dtype = cache.dtype
        self._masks: dict[int | None, torch.Tensor] = {}

    def attend(self, query: torch.Tensor, cache: torch.Tensor, scale: float | None, window: int | None) -> torch.Tensor:
        keys, values = cache.index_select(2, self._slots).split(1)
        grouped = keys.shape[1] != query.shape[1]
        output = scaled_dot_product_attention(query, keys, values, self._mask(window), scale=scale, enable_gqa=grouped)
        return output.transpose(1, 2)

    def _mask(self, window: int | None) -> torch.Tensor:
        if window not in self._masks:
            visible = (self._distance >= 0) & (self._distance < (window or np.inf))
            self._masks[window] = torch.from_numpy(np.where(visible, 0, -np.inf)).to(self._slots.device, self._dtype)
        return self._masks[window]


def _by_length(spans: list[Span]) -> Iterable[list[Span]]:
    """Groups rows of about one length, so that little of the work is padding."""
    groups = defaultdict(list)
    for span in spans:
        groups[int(math.log(span.positions[0] + 1, _LENGTH_RATIO))].append(span)
    return groups.values()


def _by_prefix(spans: list[Span]) -> Iterator[list[Span]]:
    """Groups neighbouring rows that share at least the first third of their tokens."""
    if not spans:
        return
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
    return step.attend(module.layer_idx, query, torch.cat([key, value]), scaling, sliding_window), None


AttentionInterface.register(NAME, _attention)
