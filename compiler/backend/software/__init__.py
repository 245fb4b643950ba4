"""The back end for the RV32IM host alone: a program becomes an object file, with no use of the coprocessor."""

import lazy_loader

# The names are listed in `__init__.pyi`. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
