"""Maps the three packages and ships the C sources and workloads inside ub_daemon."""

import shutil
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

PACKAGE_PARENTS = {"ub_translator": "translator", "ub_daemon": "daemon", "ub_eval": "eval"}
DATA_FOLDERS = ("lkm", "kernel-hooks", "workloads")


class BuildWithData(build_py):
    """Copies the data folders to where ub_daemon.sources looks in an installed copy."""

    def run(self):
        super().run()
        if self.editable_mode:
            return
        data = Path(self.build_lib, "ub_daemon", "data")
        shutil.rmtree(data, ignore_errors=True)
        for folder in DATA_FOLDERS:
            shutil.copytree(folder, data / folder, ignore=shutil.ignore_patterns("__pycache__"))


setup(
    packages=[name for parent in PACKAGE_PARENTS.values() for name in find_packages(parent)],
    package_dir={name: f"{parent}/{name}" for name, parent in PACKAGE_PARENTS.items()},
    package_data={
        "ub_daemon.crossvm": ["*.c", "*.h"],
        "ub_eval.lab": ["*.c", "*.in", "init.sh"],
        "ub_eval.silicon": ["*.c", "*.h", "*.S"],
    },
    cmdclass={"build_py": BuildWithData},
)
