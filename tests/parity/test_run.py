"""Whole runs of train_gpu and lyre predict, against transformers, PyTorch and scikit-learn."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file
from sklearn import metrics

REPOSITORY = Path(__file__).resolve().parents[2]
SAMPLE = REPOSITORY / "examples" / "songs.csv"


def call(*command, **environment):
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def train(bin_dir, out, model, settings, *, config="genre.cfg", device="cpu", **environment):
    options = ["--config", REPOSITORY / config, "--model", model, "--out", out, "--device", device]
    options += [f"--set={key}={value}" for key, value in settings.items()]
    call(bin_dir / "train_gpu", *options, "--set=train.log_steps=1", **environment)
    return out


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def logged(run, key):
    lines = json_lines((run / "metrics.jsonl").read_text())
    return [line[key] for line in lines if key in line]


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def cleaned_sample(bin_dir):
    return [song["lyrics"] for song in json_lines(call(bin_dir / "lyre", "clean", SAMPLE))]


def encode(folder, texts, max_tokens):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer(
        texts, truncation=True, max_length=max_tokens, padding=True, return_tensors="pt"
    )


@pytest.fixture(scope="module")
def tiny_dir(distilbert_dir, tmp_path_factory):
    """A narrow DistilBERT that transformers wrote, with a head for five classes."""
    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    config = transformers.DistilBertConfig(
        dim=64, n_heads=2, n_layers=2, hidden_dim=128, num_labels=5
    )
    transformers.DistilBertForSequenceClassification(config).save_pretrained(folder)
    for name in ["tokenizer.json", "tokenizer_config.json"]:
        shutil.copyfile(distilbert_dir / name, folder / name)
    return folder


@pytest.mark.parametrize(
    ("model", "config", "task"),
    [("distilbert_dir", "genre.cfg", "genre"), ("minilm_dir", "success.cfg", "success")],
)
def test_transformers_gives_the_same_probabilities(bin_dir, tmp_path, request, model, config, task):
    settings = {"model.max_tokens": 16, "train.max_steps": 3, "data.max_songs": 20}
    run = train(bin_dir, tmp_path / "run", request.getfixturevalue(model), settings, config=config)
    options = ["--model", run, "--device", "cpu", "--format", "jsonl"]
    answers = [
        song[task] for song in json_lines(call(bin_dir / "lyre", "predict", *options, SAMPLE))
    ]

    reference, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
        run / "model", output_loading_info=True
    )
    assert not any(loading.values())
    with torch.no_grad():
        logits = reference(**encode(run / "model", cleaned_sample(bin_dir), 16)).logits
    labels = [reference.config.id2label[index] for index in range(logits.shape[1])]
    ours = np.array([[answer["scores"][label] for label in labels] for answer in answers])
    np.testing.assert_allclose(ours, logits.softmax(-1).numpy(), atol=1e-5, rtol=0)
    assert [answer["label"] for answer in answers] == [labels[best] for best in ours.argmax(1)]

    for song in read_csv(run / "predictions.csv"):
        written = [float(song[f"p_{label}"]) for label in labels]
        np.testing.assert_allclose(written, ours[int(song["row"]) - 1], atol=1e-5, rtol=0)


@pytest.mark.parametrize("epochs", [1, 12])  # after one, some classes are never guessed
def test_scores_equal_scikit_learns(bin_dir, tiny_dir, tmp_path, epochs):
    settings = {"model.max_tokens": 64, "train.epochs": epochs, "train.learning_rate": 2e-3}
    run = train(bin_dir, tmp_path / "run", tiny_dir, settings | {"train.patience": 0})
    report = json.loads((run / "report.json").read_text())
    labels = report["labels"]
    for split in ["test", "validation"]:
        songs = [song for song in read_csv(run / "predictions.csv") if song["split"] == split]
        rows = [song["row"] for song in read_csv(run / "split.csv") if song["split"] == split]
        assert [song["row"] for song in songs] == rows
        truth = [labels.index(song["label"]) for song in songs]
        guesses = [labels.index(song["predicted"]) for song in songs]
        scores = np.array([[float(song[f"p_{label}"]) for label in labels] for song in songs])
        ids = list(range(len(labels)))

        ours = report[split]
        assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(truth, guesses))
        assert ours["macro_f1"] == pytest.approx(metrics.f1_score(truth, guesses, average="macro"))
        assert ours["confusion"] == metrics.confusion_matrix(truth, guesses, labels=ids).tolist()
        scores /= scores.sum(1, keepdims=True)
        assert ours["loss"] == pytest.approx(metrics.log_loss(truth, scores, labels=ids), abs=1e-5)
        theirs = metrics.precision_recall_fscore_support(
            truth, guesses, labels=ids, zero_division=0
        )
        for key, values in zip(["precision", "recall", "f1", "songs"], theirs, strict=True):
            assert [one[key] for one in ours["classes"]] == pytest.approx(values)
    assert report["validation"]["macro_f1"] == pytest.approx(
        max(logged(run, "validation_macro_f1"))
    )


@pytest.mark.parametrize(
    ("schedule", "name", "decay_all"),
    [
        ("linear", "linear", False),
        ("cosine", "cosine", True),
        ("constant", "constant_with_warmup", False),
    ],
)
def test_training_follows_pytorch(bin_dir, tiny_dir, tmp_path, schedule, name, decay_all):
    """One batch holds every training song, in several passes, so their order does not matter."""
    steps = 12
    settings = {
        "model.max_tokens": 32,
        "model.dropout": 0,
        "train.epochs": steps,
        "train.batch_size": 1000,
        "train.micro_batch_tokens": 900,
        "train.learning_rate": 1e-3,
        "train.schedule": schedule,
        "train.warmup_share": 0.2,
        "train.weight_decay": 0.5,
        "train.decay_all": decay_all,
        "train.max_grad_norm": 0.003,
        "train.validate": False,
    }
    run = train(bin_dir, tmp_path / "run", tiny_dir, settings)

    songs = [song for song in read_csv(run / "split.csv") if song["split"] == "train"]
    texts, labels = cleaned_sample(bin_dir), json.loads((run / "report.json").read_text())["labels"]
    batch = encode(tiny_dir, [texts[int(song["row"]) - 1] for song in songs], 32)
    truth = torch.tensor([labels.index(song["label"]) for song in songs])
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_dir).eval()
    groups = [
        {"params": [tensor], "weight_decay": 0.5 if decay_all or tensor.dim() > 1 else 0}
        for tensor in model.parameters()
    ]
    optimizer = torch.optim.AdamW(groups, lr=1e-3)
    scheduler = transformers.get_scheduler(name, optimizer, 3, steps)
    losses, norms, rates = [], [], []
    for _ in range(steps):
        optimizer.zero_grad()
        loss = model(**batch, labels=truth).loss
        loss.backward()
        losses.append(loss.item())
        norms.append(torch.nn.utils.clip_grad_norm_(model.parameters(), 0.003).item())
        rates.append(scheduler.get_last_lr()[0])
        optimizer.step()
        scheduler.step()

    assert max(norms) > 0.003
    assert logged(run, "learning_rate") == pytest.approx(rates, rel=1e-8)
    assert logged(run, "loss") == pytest.approx(losses, abs=1e-4)
    assert logged(run, "grad_norm") == pytest.approx(norms, rel=1e-3)
    gain = "distilbert.embeddings.LayerNorm.weight"
    saved = load_file(run / "model" / "model.safetensors")[gain]
    np.testing.assert_allclose(saved, model.state_dict()[gain].numpy(), atol=1e-4, rtol=0)


TWO_STEPS = {
    "task.genre.classes": "pop, rap",
    "data.max_songs": 2,
    "data.validation_share": 0,
    "data.test_share": 0,
    "model.max_tokens": 128,
    "train.max_steps": 2,
    "train.warmup_share": 0,
}


@pytest.fixture(scope="module")
def two_cpu_steps(bin_dir, distilbert_dir, tmp_path_factory):
    return train(bin_dir, tmp_path_factory.mktemp("cpu"), distilbert_dir, TWO_STEPS)


# A bfloat16 value is off by up to 0.4%, and the second step inherits the first one's errors.
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("bf16", 2e-2)])
@pytest.mark.parametrize("card", ["emulator", "gpu"])
def test_cuda_trains_as_the_cpu_does(
    bin_dir, distilbert_dir, tmp_path, request, card, precision, tolerance
):
    """Two steps of the real DistilBERT on two songs, with dropout."""
    environment = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    if card == "emulator":
        library = bin_dir / "liblyre_cuda_emulated.so"
        if not library.exists():
            pytest.skip("this build has no CUDA emulator")
        environment["LYRE_CUDA_LIBRARY"] = str(library)
    elif "\nGPU 0 " not in call(bin_dir / "lyre", "doctor"):
        pytest.skip("there is no GPU")
    settings = TWO_STEPS | {"train.precision": precision}
    run = train(bin_dir, tmp_path / "run", distilbert_dir, settings, device="cuda", **environment)

    expected = request.getfixturevalue("two_cpu_steps")
    assert logged(run, "songs") == [2, 4]
    for key in ["loss", "grad_norm"]:
        assert logged(run, key) == pytest.approx(logged(expected, key), rel=tolerance)
