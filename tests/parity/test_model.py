"""Whole training steps against PyTorch. Run with -s to see the worst figures.

With real weights, dropout is off and the CPU back end is judged against PyTorch's fp32. With
random weights, dropout is on and every back end is judged against PyTorch's float64.

LYRE_TEST_DEVICE=cpu, emulator or cuda runs only that back end's random models, which need no
network. LYRE_TEST_VARIANTS chooses its kernels.
"""

import csv
import os
import random

import pytest
import torch
import transformers
from model_probe import Recipe, run_lyre
from torch_reference import run_torch

ONLY_DEVICE = os.environ.get("LYRE_TEST_DEVICE")
EMULATOR = "liblyre_cuda_emulated.so"
CLASSES = 12
COMMON = {"num_labels": CLASSES, "attn_implementation": "eager"}
NO_DROPOUT = {
    "distilbert": {"dropout": 0.0, "attention_dropout": 0.0, "seq_classif_dropout": 0.0},
    "minilm": {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0},
}

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def is_key_bias(name):
    """Its gradient is zero in exact arithmetic, so PyTorch's is only rounding."""
    return name.endswith(("k_lin.bias", "key.bias"))


def relative_errors(values, truth):
    """By L2 norm and by the largest element."""
    truth = truth.double()
    difference = values.to(truth) - truth
    return {
        "norm": (difference.norm() / truth.norm()).item(),
        "largest": (difference.abs().max() / truth.abs().max()).item(),
    }


def tensor_errors(tensors, truth):
    assert tensors.keys() == truth.keys()
    return {
        f"{name}, by {measure}": error
        for name in truth
        if not is_key_bias(name)
        for measure, error in relative_errors(tensors[name], truth[name]).items()
    }


def step_errors(outcome, truth):
    logits = ("logits", "trained_logits")
    return {
        "logits": tensor_errors(
            {name: getattr(outcome, name) for name in logits},
            {name: getattr(truth, name) for name in logits},
        ),
        "gradients": tensor_errors(outcome.gradients, truth.gradients),
    }


def judge(title, ours, groups):
    """Prints the worst of each (name, {case: figure}, limit), then fails on all that are over."""
    print(f"\n{title} on {ours.device}")
    faults = []
    for name, figures, limit in groups:
        worst = max(figures, key=figures.get)
        print(f"  {name:<34}{figures[worst]:9.3g}  limit {limit:<7g} {worst}")
        faults += [
            f"{name}: {case}: {figure:.3g} is over {limit:g}"
            for case, figure in figures.items()
            if not figure <= limit
        ]
    faults += [
        f"{name} has a gradient"
        for name, gradient in ours.gradients.items()
        if is_key_bias(name) and gradient.any()
    ]
    assert not faults, "\n".join(faults)


def numbered(word, errors):
    return {f"{word} {index}": error for index, error in enumerate(errors.abs().tolist())}


def by_norm(errors):
    return {case: error for case, error in errors.items() if case.endswith("by norm")}


def lyric_batches(model_dir, songs_file, steps):
    """Short songs of mixed lengths, and in the first batch some that span attention's blocks."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_dir)
    with songs_file.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    genres = sorted({row["tag"] for row in rows})
    draw = random.Random(1)

    def song(length):
        row = draw.choice(rows)
        ids = tokenizer(row["lyrics"], truncation=True, max_length=length)["input_ids"]
        return {"ids": ids, "label": genres.index(row["tag"])}

    first = [song(length) for length in (33, 130, 3, 65)]
    return [first] + [[song(draw.randint(4, 40)) for _ in range(3)] for _ in range(steps - 1)]


@pytest.mark.skipif(bool(ONLY_DEVICE), reason="LYRE_TEST_DEVICE is set")
@pytest.mark.parametrize("name", NO_DROPOUT)
def test_real_weights(name, request, bin_dir, lyrics_files, tmp_path):
    source = request.getfixturevalue(f"{name}_dir")
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        source, dtype=torch.float32, **COMMON, **NO_DROPOUT[name]
    )
    model.save_pretrained(tmp_path / "model")
    recipe = Recipe(lyric_batches(source, lyrics_files[0], steps=20), learning_rate=5e-5)
    ours = run_lyre(bin_dir, tmp_path / "model", recipe)
    theirs = run_torch(model, recipe)

    def changes(outcome):
        start = model.state_dict()
        return {key: weight - start[key].flatten() for key, weight in outcome.weights.items()}

    assert theirs.losses[0] - theirs.losses[-5:].mean() > 0.1, "the steps must learn something"
    gradients = tensor_errors(ours.gradients, theirs.gradients)
    updates = tensor_errors(changes(ours), changes(theirs))
    groups = [
        ("logits", numbered("logit", ours.logits - theirs.logits), 1e-4),
        ("gradients, relative", by_norm(gradients), 1e-3),
        ("losses", numbered("step", ours.losses - theirs.losses), 1e-3),
        (
            "gradient norms, relative",
            numbered("step", ours.grad_norms / theirs.grad_norms - 1),
            1e-2,
        ),
        ("change of weights, relative", by_norm(updates), 1e-2),
    ]
    judge(f"{name} with real weights", ours, groups)


def random_config(family, full_size):
    """DistilBERT's heads are 64 wide and MiniLM's 32, at either size."""
    small = {"vocab_size": 301, "num_hidden_layers": 3, "num_attention_heads": 2}
    own_masks = "attention=cudnn" in os.environ.get("LYRE_TEST_VARIANTS", "")
    if family == "distilbert":
        shape = {} if full_size else small | {"dim": 128, "hidden_dim": 256}
        shape |= {"attention_dropout": 0.0} if own_masks else {}
        return transformers.DistilBertConfig(**shape, **COMMON)
    minilm = {"num_hidden_layers": 6, "hidden_size": 384, "intermediate_size": 1536}
    shape = minilm if full_size else small | {"hidden_size": 64, "intermediate_size": 160}
    shape |= {"attention_probs_dropout_prob": 0.0} if own_masks else {}
    return transformers.BertConfig(**shape, **COMMON)


@torch.no_grad()
def random_model(config):
    """An untrained model attends evenly and has no biases, which would hide faults in both."""
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    for name, tensor in model.named_parameters():
        if tensor.dim() == 1:
            tensor.add_(torch.randn_like(tensor), alpha=0.1)
        else:
            # Scores get a deviation of 2. Small branches keep a song's rows from growing alike.
            attends = any(part in name for part in ("q_lin", "k_lin", "query", "key"))
            tensor.normal_(std=(1.4 if attends else 0.6) / tensor.shape[1] ** 0.5)
    if config.model_type == "distilbert":
        # A unit that rounding tips over ReLU's corner would swamp every other error.
        model.pre_classifier.bias.copy_(torch.tensor([3.0, -3.0]).repeat(config.dim // 2))
    return model


def random_batches(vocabulary, full_size):
    """The last batch has the first one's shape, so that a recorded step is replayed."""
    lengths = [512, 2, 63, 64, 65, 511, 300, 129, 417, 256, 37, 480]
    if not full_size:
        # Many songs, as the largest error of a few logits is luck, in the yardstick too.
        lengths = [65, 2, 63, 130, 9, 64, 17, 5] + [3, 4, 5, 6] * 14
    draw = random.Random(2)

    def song(length):
        # Common words recur, as in lyrics. Id 0 is padding, for which PyTorch keeps no gradient.
        ids = [int(vocabulary ** draw.random()) for _ in range(length)]
        return {"ids": ids, "label": draw.randrange(CLASSES)}

    return [[song(length) for length in batch] for batch in (lengths, lengths[3:], lengths[::-1])]


def judge_fp32(title, ours, truth):
    groups = [(name, errors, 1e-4) for name, errors in step_errors(ours, truth).items()]
    groups.append(("losses", numbered("step", ours.losses / truth.losses - 1), 1e-4))
    groups.append(
        ("gradient norms", numbered("step", ours.grad_norms / truth.grad_norms - 1), 1e-4)
    )
    judge(f"{title}, fp32: relative errors", ours, groups)


def judge_bf16(title, ours, autocast, truth):
    errors, yardstick = step_errors(ours, truth), step_errors(autocast, truth)
    groups = []
    for name, limit in (("logits", 2), ("gradients", 3)):
        ratios = {
            f"{case} ({error:.2g})": error / yardstick[name][case]
            for case, error in errors[name].items()
        }
        groups.append((name, ratios, limit))
    judge(f"{title}, bf16: errors over those of PyTorch's autocast", ours, groups)


@pytest.fixture(
    scope="module", params=[ONLY_DEVICE] if ONLY_DEVICE else ["cpu", "emulator", "cuda"]
)
def back_end(request, bin_dir):
    assert request.param in ("cpu", "emulator", "cuda"), "LYRE_TEST_DEVICE names no back end"
    give_up = pytest.fail if ONLY_DEVICE else pytest.skip
    if request.param == "cuda" and not torch.cuda.is_available():
        give_up("PyTorch finds no GPU")
    if request.param == "emulator" and not (bin_dir / EMULATOR).exists():
        give_up("this build has no CUDA emulator")
    return request.param


class RandomCase:
    """One random model and its true outcome, which both precisions share."""

    def __init__(self, family, back_end, bin_dir, folder):
        on_gpu = back_end == "cuda"
        self.title = f"random {family}"
        self.back_end, self.bin_dir, self.model_dir = back_end, bin_dir, folder / "model"
        self.model = random_model(random_config(family, full_size=on_gpu))
        self.model.save_pretrained(self.model_dir)
        self.recipe = Recipe(random_batches(self.model.config.vocab_size, full_size=on_gpu))
        self.truth = run_torch(self.model, self.recipe, "cuda" if on_gpu else "cpu", torch.float64)

    def run_lyre(self, precision):
        emulated = self.back_end == "emulator"
        return run_lyre(
            self.bin_dir,
            self.model_dir,
            self.recipe,
            device="cuda" if emulated else self.back_end,
            precision=precision,
            variants=os.environ.get("LYRE_TEST_VARIANTS", ""),
            library=self.bin_dir / EMULATOR if emulated else None,
        )


@pytest.fixture(scope="module", params=["distilbert", "bert"])
def case(request, back_end, bin_dir, tmp_path_factory):
    return RandomCase(request.param, back_end, bin_dir, tmp_path_factory.mktemp("random"))


def test_steps_in_fp32(case):
    judge_fp32(case.title, case.run_lyre("fp32"), case.truth)


def test_steps_in_bf16(case):
    if case.back_end == "cpu":
        pytest.skip("the CPU back end has no bf16")
    autocast = run_torch(case.model, case.recipe, case.truth.device, autocast=True)
    judge_bf16(case.title, case.run_lyre("bf16"), autocast, case.truth)
