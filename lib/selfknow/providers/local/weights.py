"""Frees the weights file, which transformers maps into memory."""

import torch


def unmap(model: torch.nn.Module) -> None:
    """Copies each parameter out of the file, since any one that still points into it keeps all of it in memory."""
    for parameter in model.parameters():
        parameter.data = parameter.data.clone()
