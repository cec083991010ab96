"""Turns a request into a reply. Each provider is one module, found by its file name, that gives these names:

connect(subject)                a `Client` or a `BulkClient`; the provider's SDK is imported no earlier than this
check(subject)                  raises InputError if the subject cannot be asked; costs nothing and loads no weights
CAPS                            the output cap for `short`, `normal` and `long` replies
caps(subject)                   optional: those caps, where they depend on the subject
TRAITS                          optional: how it differs from a hosted service, as a `Traits`
OPTIONS                         optional: the provider's own settings in a model spec, with their defaults
TEMPERATURE                     optional: the temperature to request when the user names none
FINISHES                        optional: what each of the provider's own stop reasons means
validate(subject)               optional: raises InputError for settings that cannot work; needs no key or network
thinking(subject, effort, cap)  optional: how much the model really thinks at that effort
batches(client)                 optional: the batch API of what `connect` gave, as in `_hosted/batches.py`
"""

from selfknow.providers._registry import (
    address_of,
    finish_of,
    is_simulated,
    module,
    names,
    offers_batches,
    plain_id,
    secrets,
    traits,
)
from selfknow.providers._settings import attempt_conditions, must_think, settings_for, thinking_of
from selfknow.providers._specs import parse

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"

__all__ = [
    "DEFAULT_MODEL",
    "address_of",
    "attempt_conditions",
    "finish_of",
    "is_simulated",
    "module",
    "must_think",
    "names",
    "offers_batches",
    "parse",
    "plain_id",
    "secrets",
    "settings_for",
    "thinking_of",
    "traits",
]
