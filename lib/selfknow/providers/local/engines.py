"""Two ways to finish rows: all together over shared prefixes, or one by one through `generate`."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import torch
from transformers import GenerationConfig, PreTrainedModel

from selfknow.providers.local import attention, int8, linear
from selfknow.providers.local.attention import Span, Step
from selfknow.providers.local.pool import Pool
from selfknow.providers.local.rows import Row

# Only attention mixes their tokens, and their logits are the output layer's. Tests hold each to `generate`.
SHARING_TYPES = ("gemma3_text", "llama", "mistral", "olmo2", "phi3", "qwen2", "qwen3", "smollm3")
_MAX_ROWS = 128
_STEP_TOKENS = 512
_CHEAP_TOKENS = 24  # a pass of up to this many costs little more than reading the weights
_CHEAP_TOKENS_WITHOUT_VNNI = 8  # in int8 on such a CPU, a pass of 24 takes twice as long
_HEADROOM = 32  # slots kept free for each row to grow into, before another may join
_MAX_SLOTS = 16_384
_GIB = 2**30
_GPU_SHARE = 0.6  # of its free memory, for the cache
# Weights and cache get this much together, which keeps a 1.7B model's process under 10 GiB in float32.
_MEMORY_BYTES = 8.25 * _GIB
_LEAST_CACHE_BYTES, _MOST_CACHE_BYTES = 1.5 * _GIB, 3 * _GIB


def engine_for(model: PreTrainedModel) -> "Shared | Plain":
    """Returns the fast engine where it is known to match `generate`, and otherwise the plain one."""
    config = model.config
    # These two rescale every position by the longest in the pass, which would let rows affect one another.
    rescales = any(kind in str(getattr(config, "rope_parameters", "")) for kind in ("dynamic", "longrope"))
    causal = not getattr(config, "use_bidirectional_attention", False)
    return Shared(model) if config.model_type in SHARING_TYPES and causal and not rescales else Plain(model)


class Shared:
    """Each pass reads new prompts and extends every running reply. Rows join in order as others end.

    When few rows are left, a pass also reads guesses at their next tokens. A row still chooses each token itself, and a
    right guess only means that the logits for the one after are ready. So guesses change the time and not the reply.
    """

    name = "shared"
    _pool: Pool

    def __init__(self, model: PreTrainedModel) -> None:
        model.set_attn_implementation(attention.NAME)
        self._model = model
        config = model.config
        self._heads_shape = (config.num_hidden_layers, 2, config.num_key_value_heads)
        self._features = model.base_model.layers[0].self_attn.head_dim
        # On a CPU, attention in 16 bits took longer than all the rest of a pass.
        self._cache_dtype = torch.float32 if model.device.type == "cpu" else model.dtype
        slot_bytes = math.prod(self._heads_shape) * self._features * self._cache_dtype.itemsize
        self._allocate(min(_MAX_SLOTS, _cache_bytes(model) // slot_bytes))
        self._cheap_tokens = _cheap_tokens(model)
        linear.pack(model)

    def run(self, rows: Sequence[Row], deadline: float = math.inf) -> Iterator[Row]:
        """Yields each row as it ends. Rows still unfinished at the deadline are dropped."""
        longest = max((row.prompt_length + row.cap for row in rows), default=0)
        if longest > self._pool.size:
            self._allocate(longest)
        waiting, running = deque(rows), list[Row]()
        try:
            while waiting or running:
                if time.monotonic() >= deadline:
                    self._pool = Pool(self._pool.size)
                    return
                self._advance(self._schedule(waiting, running), running)
                ended = [row for row in running if row.finish]
                for row in ended:
                    self._pool.release(row.slots)
                    running.remove(row)
                yield from ended
        except BaseException:
            self._pool = Pool(self._pool.size)  # a broken pass leaves slots named but never computed
            raise

    def _allocate(self, slots: int) -> None:
        self._pool = Pool(slots)
        shape = (*self._heads_shape, slots, self._features)
        self._cache = torch.empty(shape, dtype=self._cache_dtype, device=self._model.device)

    def _schedule(self, waiting: deque[Row], running: list[Row]) -> list[Span]:
        """Gives slots to the next pass's tokens."""
        pool = self._pool
        while sum(map(_unread, running)) > pool.free:  # the newest row steps back, and later resumes its reply
            pool.release(running[-1].slots)
            waiting.appendleft(running.pop())
        computed: set[int] = set()
        only_writing = not waiting and all(_unread(row) == 1 for row in running)
        if only_writing and 2 * len(running) <= self._cheap_tokens <= pool.free:
            for row in running:
                row.guessed = row.guess(self._cheap_tokens // len(running) - 1)
        spans = [self._read(row, computed) for row in running]
        while waiting and len(running) < _MAX_ROWS and len(computed) < _STEP_TOKENS:
            headroom = sum(min(row.room, _HEADROOM) for row in (*running, waiting[0]))
            if pool.needed(waiting[0].tokens) + headroom > pool.free:
                break
            running.append(waiting.popleft())
            spans.append(self._read(running[-1], computed))
        return [span for span in spans if span.positions]

    def _read(self, row: Row, computed: set[int]) -> Span:
        """Gives slots to as many of a row's unread tokens as fit, and returns those that this pass must compute."""
        tokens, positions = row.tokens + row.guessed, []
        while len(row.slots) < len(tokens) and len(computed) < _STEP_TOKENS:
            fresh = self._pool.hold(row.slots, tokens[len(row.slots)])
            # Logits are not kept, so a token whose logits are wanted is computed even if the pool knows it.
            if (fresh or _unread(row) <= 0) and row.slots[-1] not in computed:
                computed.add(row.slots[-1])
                positions.append(len(row.slots) - 1)
        return Span(row.slots, tokens, positions)

    @torch.inference_mode()
    def _advance(self, spans: list[Span], running: list[Row]) -> None:
        step = Step(spans, self._cache)
        hidden = self._model.base_model(step.tokens, position_ids=step.positions, use_cache=False, step=step)
        ready = [row for row in running if _unread(row) <= 0]
        if not ready:
            return
        wanted = [step.index_of[slot] for row in ready for slot in row.slots[len(row.tokens) - 1 :]]
        logits = self._model.get_output_embeddings()(hidden.last_hidden_state[0, wanted]).cpu().float()
        if softcap := getattr(self._model.config, "final_logit_softcapping", None):
            logits = (logits / softcap).tanh() * softcap
        for row, own in zip(ready, logits.split([1 + len(row.guessed) for row in ready]), strict=True):
            self._write(row, own)

    def _write(self, row: Row, logits: torch.Tensor) -> None:
        """Extends a row by one token and by one more for each right guess, and frees the slots of the wrong ones."""
        guessed, row.guessed = row.guessed, []
        for scores, guess in zip_longest(logits, guessed):
            row.extend(scores)
            if row.finish or row.tokens[-1] != guess:
                break
        self._pool.release(row.slots, keep=len(row.tokens) - 1)


class Plain:
    """For any model that `generate` can run. The row still chooses each token, so both engines sample alike."""

    name = "plain"

    def __init__(self, model: PreTrainedModel) -> None:
        model.generation_config = GenerationConfig()  # drops the maker's penalties, top-k and top-p
        self._model = model

    def run(self, rows: Sequence[Row], deadline: float = math.inf) -> Iterator[Row]:
        """Yields each row as it ends. Rows still unfinished at the deadline are dropped."""
        for row in rows:
            if time.monotonic() < deadline:
                self._generate(row, deadline)
            if row.finish is None:
                return
            yield row

    def _generate(self, row: Row, deadline: float) -> None:
        def choose(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            row.extend(scores[0].float().cpu())
            forced = torch.full_like(scores, -torch.inf)
            forced[0, row.tokens[-1]] = 0
            return forced

        def ended(tokens: torch.Tensor, scores: torch.Tensor, **_: object) -> torch.Tensor:
            return torch.tensor([row.finish is not None or time.monotonic() >= deadline], device=tokens.device)

        prompt = torch.tensor([row.tokens], device=self._model.device)
        self._model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=row.cap,
            do_sample=False,
            logits_processor=[choose],
            stopping_criteria=[ended],
        )


def _unread(row: Row) -> int:
    return len(row.tokens) - len(row.slots)


def _cheap_tokens(model: PreTrainedModel) -> int:
    convolves = any(isinstance(layer, int8.Int8Linear) and layer.is_convolution for layer in model.modules())
    return _CHEAP_TOKENS_WITHOUT_VNNI if convolves else _CHEAP_TOKENS


def _cache_bytes(model: PreTrainedModel) -> int:
    if model.device.type == "cuda":
        free, _ = torch.cuda.mem_get_info(model.device)
        return int(free * _GPU_SHARE)
    spare = _MEMORY_BYTES - model.get_memory_footprint()
    return int(min(_MOST_CACHE_BYTES, max(_LEAST_CACHE_BYTES, spare)))
