"""Keeps two models that share a label from sharing their replies. Records hold a mark, and no address or path."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from selfknow import providers
from selfknow.errors import InputError
from selfknow.providers.base import Subject
from selfknow.records.manifests import plans_by_manifest
from selfknow.records.store import Store


def mark_of(subject: Subject) -> str:
    """Returns a short hash of a subject's model and of where it is served or kept, or "" if it has no such place."""
    traits = providers.traits(subject.provider)
    if traits.loads_weights:
        folder = Path(subject.name).expanduser()
        place = str(folder.resolve()) if folder.is_dir() else subject.name
    elif traits.seller or traits.any_host:
        address = urlsplit(providers.address_of(subject))  # its login and query may hold a key, which can change
        path = address.path.removesuffix("/chat/completions").rstrip("/")
        place = f"{subject.name} {address.netloc.rpartition('@')[2]}{path}"
    else:
        return ""
    return hashlib.sha256(f"{subject.label} {place}".encode(errors="replace")).hexdigest()[:8]


def check(store: Store, subjects: Iterable[Subject]) -> None:
    """Raises InputError if a label's stored replies came from elsewhere, unless the subject says that it `moved`."""
    plans = plans_by_manifest(store)
    for subject in subjects:
        marks = set()
        for manifest in store.records("manifest"):
            lines = (line for line in plans[manifest["id"]] if line["subject"] == subject.label)
            keys = (call["key"] for line in lines for call in line["calls"])
            described = next((one for one in manifest["subjects"] if one["label"] == subject.label), {})
            if "origin" in described and any(key in store.replies for key in keys):
                marks.add(described["origin"])
        if marks and mark_of(subject) not in marks and not subject.moved:
            raise InputError(
                f"The stored replies of {subject.label} came from another address, folder or model. If this is another "
                "model, add ,label=NAME to it. If it is the same one in a new place, add ,moved=on for one run."
            )
