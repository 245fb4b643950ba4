"""Passes over the IR, one to a file. None of them knows a machine or a name of the library."""
