"""Builds libfftd with the repository's Makefile, and puts it in the wheel with what it needs."""

import os
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

TOOLS = "make, a C compiler, pkg-config, protobuf-c-compiler and libprotobuf-c-dev"


class LibraryHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("to work on the package, run make and set PYTHONPATH=build/python")
        self.scratch = tempfile.TemporaryDirectory(prefix="fftd-wheel-")
        repository = Path(self.root).parents[1]
        build = repository / os.environ.get("FFTD_BUILD", self.scratch.name)
        make = ["make", f"-j{os.cpu_count()}", f"BUILD={build}", "CUDA=", "python-package"]
        try:
            subprocess.run(make, cwd=repository, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise RuntimeError(f"cannot build libfftd, which needs {TOOLS}") from error

        platform = sysconfig.get_platform().replace("-", "_")
        build_data["force_include"][f"{build}/python/fftd/lib"] = "fftd/lib"
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
