"""What the data benchmarks share: arguments, generated files and timed processes."""

import argparse
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("songs", type=Path, help="real songs, from which the files are generated")
    parser.add_argument("model", type=Path, help="a model's folder, with tokenizer.json")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="Lyre's programs")
    return parser


def generate(arguments: argparse.Namespace, megabytes: int, folder: str) -> Path:
    path = Path(folder) / "songs.csv"
    with path.open("wb") as file:
        command = [arguments.bin / "generate_songs", arguments.songs, str(megabytes)]
        subprocess.run(command, stdout=file, check=True)
        os.fsync(file.fileno())  # or the writing would go on during the timing
    return path


def measure(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> Usage:
    start = time.perf_counter()
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, **(environment or {})},
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed:\n{output}")
    seconds = time.perf_counter() - start
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, output)


def cores() -> int:
    return len(os.sched_getaffinity(0))
