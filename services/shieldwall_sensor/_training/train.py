"""Rebuilds the tracker's network from simulated images. It needs the `train` extra.

python -m shieldwall_sensor._training.train
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from shieldwall_sensor._training.examples import SIDE, example
from shieldwall_sensor._training.unet import UNet, losses
from shieldwall_sensor._vision import encoding

_MODEL = Path(encoding.__file__).with_name("network.onnx")
_STEPS, _WARM_UP, _BATCH = 20_000, 60, 16
_POOL, _FRESH = 20_000, 3  # pictures that are kept, and new ones for each batch
_LARGE_ERROR = 0.005  # of one picture; a larger one is drawn no more often
_EASY = 0.25  # how often a picture without errors is drawn; one with a large error has 1 more


class _Pool:
    """The latest pictures. Those on which the network errs are drawn more often."""

    def __init__(self, seed: int) -> None:
        self._seed, self._random, self._made = seed, np.random.default_rng(seed), 0
        self._inputs = np.empty((_POOL, 2, SIDE, SIDE), np.float16)
        self._outputs = np.empty((_POOL, encoding.CHANNELS, SIDE // 2, SIDE // 2), np.float16)
        self._errors = np.empty(_POOL)

    def draw(self) -> tuple[Tensor, Tensor]:
        for _ in range(_FRESH if self._made else 100 * _BATCH):
            place = self._made % _POOL
            self._inputs[place], self._outputs[place] = example(self._seed, self._made)
            self._errors[place] = _LARGE_ERROR
            self._made += 1
        candidates = self._random.integers(min(self._made, _POOL), size=8 * _BATCH)
        weights = np.minimum(self._errors[candidates] / _LARGE_ERROR, 1) + _EASY
        self._drawn = self._random.choice(candidates, _BATCH, False, weights / weights.sum())
        planes = torch.from_numpy(self._inputs[self._drawn]).float()
        wanted = torch.from_numpy(self._outputs[self._drawn]).float()
        for _ in range(self._random.integers(4)):
            planes, wanted = _quarter_turn(planes, wanted)
        if self._random.integers(2):
            planes, wanted = _mirror(planes, wanted)
        return planes.contiguous(memory_format=torch.channels_last), wanted

    def note_errors(self, errors: Tensor) -> None:
        self._errors[self._drawn] = errors.numpy()


def _quarter_turn(planes: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Anticlockwise on the screen. Vectors and the pixels within a cell turn with the picture."""
    turned = wanted.rot90(1, (2, 3)).contiguous()
    for vector in (encoding.OFFSET, encoding.DIRECTION):
        x, y = turned[:, vector].unbind(1)
        turned[:, vector] = torch.stack([y, -x], 1)
    turned[:, encoding.THING] = turned[:, encoding.THING][:, [1, 3, 0, 2]]
    return planes.rot90(1, (2, 3)), turned


def _mirror(planes: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Left to right."""
    mirrored = wanted.flip(3)
    for vector in (encoding.OFFSET, encoding.DIRECTION):
        mirrored[:, vector.start] *= -1
    mirrored[:, encoding.THING] = mirrored[:, encoding.THING][:, [1, 0, 3, 2]]
    return planes.flip(3), mirrored


class _Muon(torch.optim.Optimizer):
    """The Muon optimiser, for convolutions. PyTorch's own takes only matrices."""

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.08)
            update = weight.grad.lerp(momentum, 0.92).flatten(1)
            update = update / (update.norm() + 1e-7)
            for _ in range(5):  # Newton-Schulz steps towards the nearest orthogonal matrix
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight.mul_(1 - 0.03 * group["lr"]).sub_(update.view(weight.shape), alpha=group["lr"])


def _rate(step: int) -> float:
    """Return the share of the full learning rate."""
    return min((step + 1) / _WARM_UP, 1, 1.3 * (1 - step / _STEPS))


def train(seed: int) -> UNet:
    torch.manual_seed(seed)
    network = UNet().to(memory_format=torch.channels_last)
    kernels = [p for p in network.parameters() if p.ndim == 4 and p.shape[-1] > 1]
    others = [p for p in network.parameters() if p.ndim < 4 or p.shape[-1] == 1]
    optimisers = _Muon(kernels, {"lr": 0.012}), torch.optim.AdamW(others, 0.005, fused=True)
    schedules = [torch.optim.lr_scheduler.LambdaLR(each, _rate) for each in optimisers]
    means: dict[str, float] = {}
    pool = _Pool(seed)
    for number in range(1, _STEPS + 1):
        planes, wanted = pool.draw()
        parts, errors = losses(network(planes), wanted)
        pool.note_errors(errors)
        network.zero_grad()
        sum(parts.values()).backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        means = {name: means.get(name, 0) + part.item() / 500 for name, part in parts.items()}
        if number % 500 == 0:
            figures = ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())
            print(f"step {number}, {time.process_time():.0f} s: {figures}", flush=True)
            means = {}
    return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=_MODEL)
    arguments = parser.parse_args()
    if not arguments.output.parent.is_dir():
        parser.error(f"--output: there is no folder {arguments.output.parent}")
    torch.set_num_threads(1)  # the result would depend on the number of threads
    cv2.setNumThreads(1)
    torch.onnx.export(
        train(arguments.seed),
        (torch.zeros(1, 2, SIDE, SIDE),),
        arguments.output,
        input_names=["planes"],
        output_names=["maps"],
        dynamic_axes={"planes": {2: "height", 3: "width"}, "maps": {2: "rows", 3: "columns"}},
        dynamo=False,
    )


if __name__ == "__main__":
    main()
