"""The commands that run experiments. Each has `configure(parser)` and `run(args)`."""
