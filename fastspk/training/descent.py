"""The training loop that both networks share, with checkpoints that resume."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from fastspk.pipeline.workers import Progress
from fastspk.training.layers import Layer

logger = logging.getLogger("fastspk")

_PEAK_RATE = 5e-3
_WEIGHT_DECAY = 0.1
_WARM_UP = 0.03
_CHECKPOINT_STEPS = 250


class Moment(NamedTuple):
    done: float  # the share of the steps
    is_repeat: bool  # whether the batch has been seen before


def learning_rate(done: float) -> float:
    """The rate when this share of the steps are done: a short rise and a long fall."""
    return _PEAK_RATE * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


def descend(
    new_module: Callable[[], nn.Module],
    examples: Any,
    steps: int,
    checkpoint: Path,
    loaders: int,
    progress: Progress | None,
) -> Any:
    """A module trained on `examples[0]`, `examples[1]` and so on, by `loaders` further processes.

    It is called with a batch's arrays and a `Moment`, and returns the loss.
    """
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(examples.seed)
        module = new_module()
    optimisers = _optimisers(module)
    parts: list[Any] = [module, *optimisers]
    first = 0
    if checkpoint.exists():
        first, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    if progress:
        progress(min(first, steps))

    # Emulated, bfloat16 is far slower than float32.
    halved = torch.cpu._is_avx512_bf16_supported()
    fresh = DataLoader(examples, batch_size=None, sampler=range(first // 2, steps), num_workers=loaders)
    for step, (batch, is_repeat) in zip(range(first + 1, steps + 1), _twice(fresh), strict=False):
        with torch.autocast("cpu", torch.bfloat16, halved):
            loss = module(*batch, Moment(step / steps, is_repeat))
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate((step - 0.5) / steps)
            optimiser.step()
            optimiser.zero_grad()
        logger.debug("%s: step %d, loss %.3f", checkpoint.stem, step, loss.item())
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save((step, [part.state_dict() for part in parts]), partial)
            partial.replace(checkpoint)
        if progress:
            progress(1)
    return module.eval()


def _twice(batches: Iterable[Sequence[Tensor]]) -> Iterator[tuple[Sequence[Tensor], bool]]:
    """Each batch again, half a checkpoint later. Degrading speech takes as long as learning from it."""
    kept = []
    for batch in batches:
        yield batch, False
        # A loader's tensors are in shared memory, of which there is little.
        kept.append([each.clone() for each in batch])
        if len(kept) == _CHECKPOINT_STEPS // 2:
            yield from ((each, True) for each in kept)
            kept = []


def _optimisers(module: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the convolutions, whose updates it keeps at full rank, and AdamW for the rest."""
    matrices = [layer.weights for layer in module.modules() if isinstance(layer, Layer)]
    others = [each for each in module.parameters() if all(each is not matrix for matrix in matrices)]
    return [
        torch.optim.Muon(matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=_WEIGHT_DECAY, fused=True),
    ]
