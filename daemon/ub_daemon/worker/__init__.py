"""The unprivileged process that translates. Of `ub_daemon` it imports only `maps`."""
