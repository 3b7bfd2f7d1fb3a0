"""Runs Lyre's model on given tokens, through tests/model/model_probe.c."""

import json
import os
import subprocess
from dataclasses import asdict, dataclass

import numpy as np
import torch


@dataclass
class Recipe:
    """Predict the first batch, train one step on each batch, and predict the first again."""

    batches: list  # of lists of {"ids", "label"}
    learning_rate: float = 2e-5
    seed: int = 0x5EED_0123_4567
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    weight_decay: float = 0.01
    max_grad_norm: float = 1.0


@dataclass
class Outcome:
    """What either program made of a recipe. Tensors are flat and go by Hugging Face's names."""

    device: str
    logits: torch.Tensor
    trained_logits: torch.Tensor
    losses: torch.Tensor
    grad_norms: torch.Tensor
    gradients: dict  # of the first step, before clipping
    weights: dict  # after the last


def read_tensors(path, places):
    flat = torch.from_numpy(np.memmap(path, np.float32, mode="c"))
    path.unlink()  # the mapping outlives the name, and pytest would keep the file for days
    return {name: flat[offset : offset + size] for name, offset, size in places}


def run_lyre(bin_dir, model_dir, recipe, device="cpu", precision="fp32", variants="", library=None):
    folder = model_dir.parent
    job = asdict(recipe) | {"model": str(model_dir), "device": device, "precision": precision}
    (folder / "job.json").write_text(json.dumps(job | ({"variants": variants} if variants else {})))
    environment = os.environ | ({"LYRE_CUDA_LIBRARY": str(library)} if library else {})
    done = subprocess.run(
        [bin_dir / "model_probe", folder], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    result = json.loads((folder / "result.json").read_text())
    lists = ("logits", "trained_logits", "losses", "grad_norms")
    return Outcome(
        device=result["device"],
        gradients=read_tensors(folder / "gradients.f32", result["tensors"]),
        weights=read_tensors(folder / "weights.f32", result["tensors"]),
        **{name: torch.tensor(result[name], dtype=torch.float64) for name in lists},
    )
