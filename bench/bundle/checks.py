"""The stages that ask whether the answers are right. They may share the card."""

import filecmp
import shutil

from bench.bundle import peers, programs
from bench.bundle.job import BUNDLE, Job, StageError, StageSkipped, python_module

BACKEND_TESTS = {"cuda": "test_backend", "cpu": "test_backend_cpu"}
LEARNING = {"batch_size": 16, "learning_rate": 1e-4, "warmup_steps": 40}


def backend_test(job: Job, sweep: list[str]) -> list[object]:
    """The chosen kernels run every case, and each of `sweep` the operations that it affects."""
    node = job.node
    command: list[object] = [node.program(BACKEND_TESTS[node.device]), "--seconds", 30]
    for kernels in ["", *sweep]:
        command += ["--variants", programs.join_kernels(node.kernels, kernels)]
    return command


def backend(job: Job) -> None:
    """Every operation against a float64 reference, on small and awkward shapes."""
    with job.part("small shapes"):
        job.run(*backend_test(job, job.node.sweep))
    if job.node.device == "cuda":
        with job.part("fp32"):
            job.run(*backend_test(job, []), "--precision", "fp32")


def large_shapes(job: Job) -> None:
    if job.node.scale.tiny_model:
        raise StageSkipped("this is a rehearsal")
    job.run(*backend_test(job, job.node.sweep), "--shapes", "large")


def parity(job: Job) -> None:
    """Logits, gradients and losses against PyTorch on the same device."""
    job.node.program("model_probe")
    job.run(
        *(*python_module("pytest"), "-q", "-s", "--tb=short", "-p", "no:cacheprovider"),
        *("--basetemp", job.folder / "pytest", BUNDLE / "tests" / "parity" / "test_model.py"),
        PYTEST_DISABLE_PLUGIN_AUTOLOAD=1,
        LYRE_BUILD_DIR=job.node.root,
        LYRE_TEST_DEVICE=job.node.device,
        LYRE_TEST_VARIANTS=job.node.kernels,
    )


def repeat(job: Job) -> None:
    """Two runs with one tuning cache must save the same bytes."""
    settings = {"train.max_steps": 20, "train.log_steps": 1}
    runs = [programs.train(job, name, "distilbert", settings) for name in ("first", "second")]
    for first, second in zip(*map(programs.read_steps, runs), strict=True):
        for field in ("loss", "grad_norm"):
            if first[field] != second[field]:
                raise StageError(f"step {first['step']}: {field} {first[field]}, {second[field]}")
    first_weights, second_weights = (run / "model" / "model.safetensors" for run in runs)
    if not filecmp.cmp(first_weights, second_weights, shallow=False):
        raise StageError("the losses are equal, but the saved weights differ")
    job.results["equal_steps"] = settings["train.max_steps"]


def require_tool(job: Job, name: str) -> None:
    if job.node.device != "cuda":
        raise StageSkipped("it needs a GPU")
    if not shutil.which(name):
        raise StageSkipped(f"{name} is not on the PATH")


def sanitize(job: Job, tool: str, *options: str) -> None:
    require_tool(job, "compute-sanitizer")
    job.run(
        *("compute-sanitizer", "--tool", tool, "--error-exitcode", 9, "--print-limit", 20),
        *options,
        *(*backend_test(job, job.node.sweep), "--in-process"),
    )


def memcheck(job: Job) -> None:
    sanitize(job, "memcheck")


def racecheck(job: Job) -> None:
    """Of Lyre's own kernels: cuBLASLt's would take most of the time."""
    sanitize(job, "racecheck", "--kernel-name", "kns=lyre")


def require_minilm(job: Job) -> None:
    if not job.node.model("minilm").exists():
        raise StageSkipped("the bundle was packed without --minilm")


def learn(job: Job) -> None:
    """Lyre fine-tunes the pretrained MiniLM."""
    require_minilm(job)
    settings = LEARNING | {"epochs": job.node.scale.learning_epochs}
    run = programs.train(job, "run", "minilm", {f"train.{k}": v for k, v in settings.items()})
    programs.require_peers_split(job, run)
    report = programs.read_report(run)
    job.results |= settings | {"steps": report["steps"]}
    job.results |= {key: report["test"][key] for key in ("songs", "accuracy", "loss")}


def peer_learn(job: Job) -> None:
    """PyTorch does the same, from the same weights and on the same split."""
    require_minilm(job)
    output = job.run(
        *(*python_module("bench.peers.learn"), "--songs", job.node.split_songs),
        *peers.common_options(job, "minilm", int(LEARNING["batch_size"])),
        *("--epochs", job.node.scale.learning_epochs, "--warmup-steps", LEARNING["warmup_steps"]),
        *("--learning-rate", LEARNING["learning_rate"]),
        capture=True,
    )
    job.results |= programs.parse_json_lines(output)[-1]
