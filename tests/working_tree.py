"""The files that a commit of everything would hold."""

import os
import subprocess


def files_in(top):
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = os.fsdecode(subprocess.check_output(listing, cwd=top)).split("\0")
    return sorted(name for name in names if (top / name).is_file())
