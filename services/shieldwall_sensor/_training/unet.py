"""The network: a U-Net at a half, a quarter and an eighth of the input's size, and its loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from shieldwall_sensor._vision import encoding

_HALF, _QUARTER, _EIGHTH = 16, 24, 40  # channels


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, gap: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2 * gap, gap, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.to_half = _layer(2, _HALF, 4, 2)
        self.to_quarter = nn.Sequential(_layer(_HALF, _QUARTER, 3, 2), _layer(_QUARTER, _QUARTER))
        self.to_eighth = _layer(_QUARTER, _EIGHTH, 3, 2)
        self.context = nn.ModuleList(_layer(_EIGHTH, _EIGHTH, gap=gap) for gap in (1, 2, 1))
        self.from_eighth = nn.Conv2d(_EIGHTH, _QUARTER, 1)
        self.at_quarter = _layer(_QUARTER, _QUARTER)
        self.from_quarter = nn.Conv2d(_QUARTER, _HALF, 1)
        self.at_half = _layer(_HALF, _HALF)
        self.head = nn.Conv2d(_HALF, encoding.CHANNELS, 1)
        with torch.no_grad():
            self.head.bias[encoding.TIP] = -4.0

    def forward(self, planes: Tensor) -> Tensor:
        half = self.to_half(planes)
        quarter = self.to_quarter(half)
        eighth = self.to_eighth(quarter)
        for layer in self.context:
            eighth = eighth + layer(eighth)
        quarter = self.at_quarter(quarter + _double(self.from_eighth(eighth)))
        return self.head(self.at_half(half + _double(self.from_quarter(quarter))))


def _double(planes: Tensor) -> Tensor:
    return functional.interpolate(planes, scale_factor=2.0)


def losses(output: Tensor, wanted: Tensor) -> tuple[dict[str, Tensor], Tensor]:
    """Return the parts of the loss, and each picture's loss on tips.

    Tips have the quality focal loss. Their place, direction and size count only near them.
    """
    entropy = functional.binary_cross_entropy_with_logits
    output = output.contiguous()
    logit, peak = output[:, encoding.TIP], wanted[:, encoding.TIP]
    focal = entropy(logit, peak, reduction="none") * ((logit.sigmoid() - peak).abs() + 0.02)
    near = peak > 0.3
    found, true = output.permute(0, 2, 3, 1)[near], wanted.permute(0, 2, 3, 1)[near]
    error = (found - true) * true[:, encoding.TIP, None] / (12 * len(output))
    return {
        "tip": 70 * focal.mean(),
        "offset": 0.5 * error[:, encoding.OFFSET].abs().sum(),
        "direction": 1.0 * (error * (found - true))[:, encoding.DIRECTION].sum(),
        "size": 1.0 * error[:, encoding.SIZE].abs().sum(),
        "down": 1.0 * entropy(output[:, encoding.DOWN], wanted[:, encoding.DOWN]),
        "thing": 2.2 * entropy(output[:, encoding.THING], wanted[:, encoding.THING]),
    }, focal.detach().mean((1, 2))
