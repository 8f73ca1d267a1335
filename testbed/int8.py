"""Linear layers with 8-bit weights and activations, for processors with VNNI."""

import torch
from torch import Tensor, nn

_ZERO = 128  # oneDNN's fast kernels take unsigned activations.


def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / size**0.5


_ROTATION = _hadamard(64).bfloat16()  # Its entries, 1/8 and -1/8, are exact in bfloat16.


def _quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Numbers from -127 to 127, not yet rounded, and each row's scale.

    A few channels are far larger than the rest, and would use up the range. Rotating weights and
    activations alike spreads those out, and leaves their product unchanged.
    """
    rotated = (rows.reshape(-1, len(_ROTATION)) @ _ROTATION).view(rows.shape)
    scale = rotated.abs().amax(-1, keepdim=True).clamp_min_(1e-12).div_(126)  # 126: it is rounded.
    return rotated.float().mul_(1 / scale.float()), scale


class Int8Linear(nn.Module):
    """Stands in for a bfloat16 layer without bias. Each token and output has its own scale."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        scaled, scale = _quantise(weight)
        whole = scaled.round_().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(whole, [64, weight.shape[1]])
        self._scale = scale.float().flatten()
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, states: Tensor) -> Tensor:
        scaled, scale = _quantise(states.flatten(0, -2))
        inputs = (scaled.add_(_ZERO + 0.5).to(torch.uint8), 1.0, _ZERO)
        weights = (self._weight, self._scale, self._zeros)
        product = torch.ops.onednn.qlinear_pointwise(
            *inputs, *weights, None, 1.0, 0, torch.bfloat16, "none", [], ""
        )
        return product.mul_(scale).unflatten(0, states.shape[:-1])


def convert(network: nn.Module) -> None:
    """Replace every linear layer in place."""
    for name, child in network.named_children():
        if isinstance(child, nn.Linear):
            setattr(network, name, Int8Linear(child.weight.detach()))
        else:
            convert(child)
