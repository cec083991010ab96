"""Open models on this machine, through transformers: `local:HUB_ID_OR_FOLDER`."""

import importlib.util
import json
import math
import os
import platform
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from selfknow.errors import InputError, unknown
from selfknow.providers.base import CallFailed, Reply, Request, Subject, Thinking, Traits

if TYPE_CHECKING:
    from selfknow.providers.local.model import Model

TRAITS = Traits(loads_weights=True)
CAPS = {"short": 24, "normal": 512, "long": 2048}
OPTIONS = {"dtype": "auto", "device": "auto", "start": True, "weights": "float"}
TEMPERATURE = 0.7

WRITES_IN_CHANNELS = "writes in channels, which local: does not support. Serve it and use compatible:."

_DTYPES = ("auto", "float32", "bfloat16", "float16")
_WEIGHTS = ("float", "int8")
_HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage")


def validate(subject: Subject) -> None:
    options = OPTIONS | subject.options
    if subject.url:
        raise InputError("A local: model takes no address. For a server, write compatible:NAME@URL.")
    if options["dtype"] not in _DTYPES:
        raise unknown("dtype", options["dtype"], _DTYPES)
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", str(options["device"])):
        raise unknown("device", options["device"], ["auto", "cpu", "mps", "cuda", "cuda:N"])
    if options["weights"] not in _WEIGHTS:
        raise unknown("kind of weights", options["weights"], _WEIGHTS)
    if options["weights"] == "int8" and (options["device"] not in ("auto", "cpu") or options["dtype"] != "auto"):
        raise InputError(
            f"weights=int8 runs on the CPU in its own precision. Leave out device and dtype: {subject.label}."
        )
    if subject.effort not in (None, "least") and options["start"]:
        raise InputError(f"A model cannot think first if its reply is started for it. Add start=off: {subject.label}.")


def check(subject: Subject) -> None:
    for package in ("torch", "transformers"):
        if importlib.util.find_spec(package) is None:
            raise InputError(
                f"local: models need {package}, which is not installed. Install the `local` extra: "
                "pip install 'selfknow[local]' (in a clone: pip install -e '.[local]')."
            )
    if subject.options.get("weights") == "int8" and not is_x86():
        raise InputError(f"weights=int8 needs an x86 CPU, and this one is {platform.machine()}. Leave the setting out.")
    _check_architecture(subject.name, _config_file(subject.name))
    if (device := subject.options.get("device", "auto")) not in ("auto", "cpu"):
        from selfknow.providers.local.model import choose_device

        choose_device(device)


def thinking(subject: Subject, effort: str | None, cap: int) -> Thinking:
    """At any other effort, whether a model thinks is up to its chat template."""
    return "none" if effort == "least" else "unknown"


def connect(subject: Subject) -> "_Client":
    return _Client(subject)


class _Client:
    """Loads the weights when first asked for a reply, and keeps them until closed."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._model: Model | None = None

    def load(self) -> None:
        try:
            self._model = self._model or self._load()
        except Exception as error:  # transformers, safetensors and the hub each raise their own kinds
            message = f"Could not load {self._subject.label}: {_first_line(error)}"
            raise CallFailed(message, permanent=True, billed=False) from error

    def ask_many(
        self, requests: Sequence[Request], deadline: float = math.inf
    ) -> Iterator[tuple[Request, Reply | CallFailed]]:
        if not requests:
            return
        try:
            self.load()
        except CallFailed as failure:
            yield from ((request, failure) for request in requests)
        if self._model:
            yield from self._model.answer(requests, deadline)

    def close(self) -> None:
        if self._model:
            self._model.close()
        self._model = None

    def _load(self) -> "Model":
        if _HUGE_PAGES.exists():  # loading is mostly page faults; torch reads this when it first allocates
            os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
        from selfknow.providers.local.model import Model

        name, options = self._subject.name, OPTIONS | self._subject.options
        folder = _config_file(name).parent
        # The hub's cache names each snapshot's folder after its commit.
        source, revision = (str(folder), None) if _is_folder(name) else (name, folder.name)
        if options["weights"] == "int8":
            return Model(source, revision, device="cpu", dtype="float32", in_int8=True)
        return Model(source, revision, device=str(options["device"]), dtype=str(options["dtype"]))


def is_x86() -> bool:
    """Says whether this CPU is of the kind that oneDNN's fast kernels are written for."""
    return platform.machine().lower() in ("x86_64", "amd64")


def _is_folder(name: str) -> bool:
    return name.startswith(("/", ".", "~")) or "\\" in name or name.count("/") > 1 or Path(name).is_dir()


def _config_file(name: str) -> Path:
    if not _is_folder(name):
        return _hub_config_file(name)
    folder = Path(name).expanduser()
    if not folder.is_dir():
        raise InputError(f"There is no folder {name}. Write local:FOLDER or local:OWNER/MODEL.")
    if not (folder / "config.json").is_file():
        raise InputError(f"{name} holds no config.json, so it is not a model that transformers saved.")
    if not any(folder.glob("*.safetensors")) and not any(folder.glob("pytorch_model*.bin")):
        raise InputError(f"{name} holds no weights (*.safetensors or pytorch_model*.bin).")
    return folder / "config.json"


def _hub_config_file(name: str) -> Path:
    """Returns the path of a hub model's config.json.

    The cached copy wins: a study keeps its revision when the hub's moves on, and needs no network.
    """
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(name, "config.json")
        return Path(cached if isinstance(cached, str) else hub.hf_hub_download(name, "config.json"))
    except hub.errors.GatedRepoError as error:
        raise InputError(f"{name} is gated. Accept its licence on the Hugging Face hub, then set HF_TOKEN.") from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"Found no model {name!r} in a folder, in the cache or on the Hugging Face hub. Check the spelling and "
            f"the network; a private model needs HF_TOKEN. The cause: {_first_line(error.__cause__ or error)}"
        ) from error


def _check_architecture(name: str, config_file: Path) -> None:
    try:
        config = dict(json.loads(config_file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"The config.json of {name} cannot be read: {error}") from error
    if config.get("model_type") == "gpt_oss":
        raise InputError(f"{name} {WRITES_IN_CHANNELS}")
    if "ForCausalLM" in str(config.get("architectures")) and "auto_map" not in config:
        return  # the usual case, settled without seconds of imports
    from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES as causal

    kind = config.get("model_type")
    if kind not in causal and "auto_map" in config:
        raise InputError(f"{name} needs its own Python code, which selfknow never runs. Serve it and use compatible:.")
    if kind not in causal or config.get("is_encoder_decoder") or "ForMaskedLM" in str(config.get("architectures")):
        raise InputError(f"{name} (of type {kind!r}) is not a causal language model that transformers knows.")


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
