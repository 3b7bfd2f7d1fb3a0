"""Which shared libraries travel, and how the programs find them.

Each program gets a run path to the bundle's lib/. No variable is set, so nothing of ours reaches
PyTorch's process or a profiler's, even when one of those starts the program.
"""

import importlib.util
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl))\.so")
NVIDIA = re.compile(r"lib(cuda|cudart|cublas|cublasLt|cudnn\w*|nccl|nvrtc.*|nvJitLink)\.so")


def resolve(program: Path) -> dict[str, Path | None]:
    """Every library that the program loads at its start, and where the loader finds it."""
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    found = re.findall(r"^\s*(\S+) => (not found|.+?)(?: \(0x\w+\))?$", listing, re.MULTILINE)
    return {name: None if place == "not found" else Path(place) for name, place in found}


def libraries_to_carry(programs: Iterable[Path]) -> dict[str, Path]:
    """All but glibc, which belongs to its loader, and NVIDIA's, which the node has."""
    libraries = {}
    for program in programs:
        for name, path in resolve(program).items():
            if GLIBC.match(name) or NVIDIA.match(name):
                continue
            if path is None:
                raise FileNotFoundError(f"{program} needs {name}, which is not installed")
            libraries[name] = path.resolve()
    return dict(sorted(libraries.items()))


def copy_with_run_path(source: Path, target: Path) -> None:
    """The older RPATH, unlike RUNPATH, also serves the libraries' own dependencies."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    subprocess.run(
        ["patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", target], check=True
    )


def link_pytorch_libraries(folder: Path) -> None:
    """Lends the programs the cuBLASLt, cuDNN and NCCL in PyTorch's packages: the peers' own."""
    packages = importlib.util.find_spec("nvidia")
    for root in (packages and packages.submodule_search_locations) or []:
        for library in Path(root).glob("*/lib/*.so*"):
            if NVIDIA.match(library.name) and not (folder / library.name).exists():
                (folder / library.name).symlink_to(library)
