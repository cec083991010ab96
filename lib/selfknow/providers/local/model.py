"""A loaded model, on the device and in the dtype that suit the hardware."""

import gc
import hashlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel
from transformers.utils import logging

from selfknow.errors import InputError
from selfknow.providers.base import CallFailed, Reply, Request
from selfknow.providers.local import int8, weights
from selfknow.providers.local.engines import engine_for
from selfknow.providers.local.rows import Row
from selfknow.providers.local.text import Format


class Model:
    """One model's weights and tokenizer, from a folder or from a revision on the hub."""

    def __init__(self, source: str, revision: str | None, device: str, dtype: str, in_int8: bool = False) -> None:
        place = choose_device(device)
        dtype = choose_dtype(place) if dtype == "auto" else dtype
        with _bars_only_on_terminals():
            tokenizer = AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False)
            model = _load(source, revision, place, getattr(torch, dtype), in_int8)
        ends = model.generation_config.eos_token_id
        self._format = Format(tokenizer, ends if isinstance(ends, list) else [ends])
        self._context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or sys.maxsize
        self._engine = engine_for(model)
        self._served = revision or _fingerprint(Path(source))
        self._details = {"dtype": dtype, "device": place.type, "engine": self._engine.name, "format": self._format.name}
        if preamble := self._format.preamble():
            self._details["template_preamble"] = preamble
        if in_int8:
            self._details["dtype"] = f"int8 weights, {int8.activation_bits()}-bit activations"

    def answer(self, requests: Sequence[Request], deadline: float) -> Iterator[tuple[Request, Reply | CallFailed]]:
        """Yields each request with its outcome as it ends, until `time.monotonic()` passes the deadline."""
        rows = []
        for request in requests:
            try:
                rows.append(self._row(request))
            except CallFailed as failure:
                yield request, failure
        for row in self._engine.run(rows, deadline):
            if row.finish == "overflow":
                message = f"The model's logits are not finite in {self._details['dtype']}. Try dtype=float32."
                yield row.request, CallFailed(message, permanent=True, billed=False)
            else:
                yield row.request, self._format.reply(row, self._served, self._details)

    def close(self) -> None:
        """Frees the weights and the cache."""
        del self._engine
        gc.collect()  # the next model needs the memory now
        if self._details["device"] != "cpu":
            getattr(torch, self._details["device"]).empty_cache()

    def _row(self, request: Request) -> Row:
        try:
            prompt = self._format.prompt(request)
        except TemplateError as error:
            raise CallFailed(f"The chat template refused the messages: {error}", retry=False, billed=False) from error
        if len(prompt) >= self._context:
            message = f"The prompt has {len(prompt)} tokens, too long for the model's context of {self._context}."
            raise CallFailed(message, retry=False, billed=False)
        return Row(request, prompt, min(request.settings.max_tokens, self._context - len(prompt)), self._format.stopped)


def choose_device(name: str) -> torch.device:
    """Returns the named device, or the best one present for `auto`. Raises InputError if it is not there."""
    present = []
    if torch.cuda.is_available():
        present += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if torch.backends.mps.is_available():
        present.append("mps")
    present.append("cpu")
    if name not in ("auto", *present):
        raise InputError(f"torch finds no device {name!r} here. It finds: {', '.join(present)}.")
    return torch.device(present[0] if name == "auto" else name)


def choose_dtype(device: torch.device) -> str:
    """Returns bfloat16 only where it is native: emulated, it is several times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "mps":
        native = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        native = torch.cpu._is_avx512_bf16_supported()  # every CPU with AMX has it too
    return "bfloat16" if native else "float32"


def _load(
    source: str, revision: str | None, device: torch.device, dtype: torch.dtype, in_int8: bool
) -> PreTrainedModel:
    widen = device.type == "cpu" and dtype == torch.float32
    model = _read(source, revision, "auto" if widen else dtype)
    if widen and any(buffer.dtype in (torch.bfloat16, torch.float16) for buffer in model.buffers()):
        model, widen = _read(source, revision, dtype), False  # a rounded buffer cannot be widened back
    if in_int8:
        int8.quantise(model)
    if widen:
        # Copying first lets go of the mapped file, which would otherwise be in memory beside the float32 weights.
        weights.unmap(model)
        model.config.dtype = dtype
        model = model.to(dtype)
    return model.to(device).eval().requires_grad_(False)


def _read(source: str, revision: str | None, dtype: torch.dtype | str) -> PreTrainedModel:
    model, report = AutoModelForCausalLM.from_pretrained(
        source, revision=revision, dtype=dtype, trust_remote_code=False, output_loading_info=True
    )
    if missing := sorted(report["missing_keys"]):  # transformers would fill them with noise
        raise InputError(f"Its files lack {len(missing)} of its weights, such as {missing[0]}.")
    return model


def _fingerprint(folder: Path) -> str:
    """Returns a digest of the weights. It stands in for a revision, and tells apart folders of the same name."""
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("pytorch_model*.bin")]):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"weights-{digest.hexdigest()[:16]}"


@contextmanager
def _bars_only_on_terminals() -> Iterator[None]:
    """Someone at a terminal should see a long download move; logs and notebooks should not."""
    hide = logging.is_progress_bar_enabled() and not sys.stderr.isatty()
    if hide:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        if hide:
            logging.enable_progress_bar()
