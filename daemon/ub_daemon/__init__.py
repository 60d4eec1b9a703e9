"""The ubypass service and command."""

__version__ = "0.3.0"
