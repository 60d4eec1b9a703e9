import sys

from ub_daemon.cli import main

sys.exit(main(tool=("python -m ub_eval.silicon", "ub_eval.commands.silicon")))
