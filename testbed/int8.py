"""Linear layers with 8-bit weights and activations, for x86 processors."""

import torch
from torch import Tensor, nn

_ZERO = 128  # oneDNN's fast kernels take unsigned activations.
_HAS = torch.cpu.get_capabilities()
# Without VNNI, pairs of products are summed in 16 bits, which only 7-bit weights cannot overflow.
_LARGEST_WEIGHT = 126 if _HAS.get("avx512_vnni") or _HAS.get("avx_vnni") else 63
DTYPE = torch.bfloat16 if _HAS.get("avx512_bf16") else torch.float32
"""For all that is not in 8 bits. Emulated bfloat16 is several times slower than float32."""


def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / size**0.5


_ROTATION = _hadamard(64).to(DTYPE)  # Its entries, 1/8 and -1/8, are exact in bfloat16.


def _quantise(rows: Tensor, largest: int = 126) -> tuple[Tensor, Tensor]:
    """Numbers up to about `largest` in size, not yet rounded, and each row's scale.

    A few channels are far larger than the rest, and would use up the range. Rotating weights and
    activations alike spreads those out, and leaves their product unchanged.
    """
    rotated = (rows.to(DTYPE).reshape(-1, len(_ROTATION)) @ _ROTATION).view(rows.shape)
    scale = rotated.abs().amax(-1, keepdim=True).clamp_min_(1e-12).div_(largest)
    return rotated.float().mul_(1 / scale.float()), scale


class Int8Linear(nn.Module):
    """Stands in for a layer without bias. Each token and output has its own scale."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        scaled, scale = _quantise(weight, _LARGEST_WEIGHT)
        whole = scaled.round_().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(whole, [64, weight.shape[1]])
        self._scale = scale.float().flatten()
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, states: Tensor) -> Tensor:
        scaled, scale = _quantise(states.flatten(0, -2))
        inputs = (scaled.add_(_ZERO + 0.5).to(torch.uint8), 1.0, _ZERO)
        weights = (self._weight, self._scale, self._zeros)
        product = torch.ops.onednn.qlinear_pointwise(
            *inputs, *weights, None, 1.0, 0, DTYPE, "none", [], ""
        )
        return product.mul_(scale).unflatten(0, states.shape[:-1])


def convert(network: nn.Module) -> None:
    """Replace every linear layer in place."""
    for name, child in network.named_children():
        if isinstance(child, nn.Linear):
            setattr(network, name, Int8Linear(child.weight.detach()))
        else:
            convert(child)
