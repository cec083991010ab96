"""Linear layers that multiply in 8-bit integers, through the oneDNN kernels that come with PyTorch on x86.

torchao's layers for this were slower on a CPU than float32, unless compiled for each shape.
"""

from typing import Any

import torch
from scipy.linalg import hadamard

_BLOCK = 32  # features that are rotated together; larger blocks cost more and were no more accurate
_WEIGHT_LIMIT = 127
_USUAL_ROWS = 32
_ROWS_AT_ONCE = 64  # of weights, so that their float32 copies stay in the processor's cache
_LEAST_SCALE = 1e-12  # for a row of zeros
_ONE_PIXEL = {"stride": [1, 1], "padding": [0, 0], "dilation": [1, 1], "groups": 1}


def activation_bits() -> int:
    """Returns 8 on a CPU with VNNI. Older ones add products in 16 bits, which 8-bit inputs could overflow."""
    return 8 if torch.cpu._is_vnni_supported() else 7


def quantise(model: torch.nn.Module) -> None:
    """Replaces the model's linear layers one at a time, so that the weights are never held twice."""
    for name in [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]:
        layer = model.get_submodule(name)
        if layer.in_features % _BLOCK == 0:
            model.set_submodule(name, Int8Linear(layer))


class Int8Linear(torch.nn.Module):
    """Takes and returns float32. Each token is scaled alone, so that rows in one pass do not affect each other.

    A few features are far larger than the rest and would take up the whole range. Inputs and weights are therefore
    turned by the same rotation, which spreads those features and leaves the product as it was.
    """

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self._rotation = torch.tensor(hadamard(_BLOCK), dtype=torch.float32) / _BLOCK**0.5
        self._zero = 2 ** (activation_bits() - 1)  # the kernel takes unsigned inputs, and this one stands for zero
        weight = torch.empty(linear.weight.shape, dtype=torch.int8)
        scales = torch.empty(linear.out_features, dtype=torch.float32)
        for first in range(0, linear.out_features, _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            weight[part], scales[part, None] = self._rounded(linear.weight.detach()[part].float(), _WEIGHT_LIMIT)
        self.is_convolution = activation_bits() != 8
        product = _Convolution if self.is_convolution else _MatrixProduct
        self._product = product(weight, scales, self._zero)
        self._bias = None if linear.bias is None else linear.bias.detach().float()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rounded, scales = self._rounded(inputs.flatten(0, -2), self._zero - 1)
        unsigned = rounded.view(torch.uint8).add_(self._zero)  # negative numbers wrap round to their place below it
        outputs = self._product(unsigned).mul_(scales)
        if self._bias is not None:
            outputs += self._bias
        return outputs.unflatten(0, inputs.shape[:-1])

    def _rounded(self, rows: torch.Tensor, limit: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns the rotated rows as whole numbers within ±limit, and the scale of each row."""
        rotated = (rows.reshape(-1, _BLOCK) @ self._rotation).view(rows.shape)
        largest = torch.maximum(rotated.amax(1, keepdim=True), -rotated.amin(1, keepdim=True))  # abs() would copy them
        scales = largest.div_(limit).clamp_(min=_LEAST_SCALE)
        return rotated.div_(scales).round_().to(torch.int8), scales


class _MatrixProduct:
    """Multiplies rows of unsigned bytes by the weights, on a CPU with VNNI."""

    def __init__(self, weight: torch.Tensor, scales: torch.Tensor, zero: int) -> None:
        self._weight = torch.ops.onednn.qlinear_prepack(weight, [_USUAL_ROWS, weight.shape[1]])
        self._scaling = _scaling(scales, zero)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.ops.onednn.qlinear_pointwise(
            qx=rows, qw=self._weight, post_op_name="none", post_op_args=[], post_op_algorithm="", **self._scaling
        )


class _Convolution:
    """The same product as a 1×1 convolution, with one pixel for each row.

    Without VNNI, oneDNN's matrix product lays the weights out again on every call, and its convolution does not.
    That makes this about four times as fast on eight rows.
    """

    def __init__(self, weight: torch.Tensor, scales: torch.Tensor, zero: int) -> None:
        usual_shape = [1, weight.shape[1], 1, _USUAL_ROWS]
        self._weight = torch.ops.onednn.qconv_prepack(
            weight[:, :, None, None], scales, x_scale=1.0, x_zp=zero, x_shape=usual_shape, **_ONE_PIXEL
        )
        self._scaling = _scaling(scales, zero)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        image = rows[None, None].permute(0, 3, 1, 2)  # [image, feature, 1, row], with no copy
        outputs = torch.ops.onednn.qconv_pointwise(
            qx=image, qw=self._weight, attr="none", scalars=[], algorithm="", **_ONE_PIXEL, **self._scaling
        )
        return outputs[0, :, 0].T


def _scaling(scales: torch.Tensor, zero: int) -> dict[str, Any]:
    """Returns the arguments that make either kernel apply the weights' scales alone, and give float32."""
    return {
        "x_scale": 1.0,
        "x_zero_point": zero,
        "w_scale": scales,
        "w_zero_point": torch.zeros(len(scales), dtype=torch.int64),
        "bias": None,
        "output_scale": 1.0,
        "output_zero_point": 0,
        "output_dtype": torch.float32,
    }
