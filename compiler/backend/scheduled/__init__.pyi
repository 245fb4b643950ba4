from .linking import compile_entry
from .target import Target

__all__ = ["Target", "compile_entry"]
