"""Faster matrix products on x86 CPUs, through oneDNN, with the weights laid out once in its own order.

In float32 that was two to three times as fast on AMD, where PyTorch's usual library, MKL, takes a slow path. In
bfloat16 it was up to twice as fast on few rows.
"""

import torch

from selfknow.providers.local import is_x86, weights

_USUAL_ROWS = 32


class _Packed(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _USUAL_ROWS)
        self._bias = None if linear.bias is None else linear.bias.detach().clone()  # not a view of the mapped file

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self._bias, "none", [], "")


def pack(model: torch.nn.Module) -> None:
    """Replaces the linear layers one at a time, and lets go of the file that they were mapped from."""
    x86 = is_x86() and torch.backends.mkldnn.is_available()
    if not (x86 and model.device.type == "cpu"):
        return
    supported = [torch.float32, torch.bfloat16] if torch.ops.mkldnn._is_mkldnn_bf16_supported() else [torch.float32]
    if model.dtype not in supported:
        return
    for name in [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]:
        model.set_submodule(name, _Packed(model.get_submodule(name)))
    weights.unmap(model)  # last, so that only the weights left unpacked, such as the embeddings, are copied
