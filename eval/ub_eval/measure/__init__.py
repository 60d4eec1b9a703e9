"""Runs a program or a server on a machine, and takes samples."""
