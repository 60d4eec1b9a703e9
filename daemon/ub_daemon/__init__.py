"""The ubypass service and command."""

import ub_translator.aliases  # noqa: F401  (keeps released import paths working)

__version__ = "0.3.0"
