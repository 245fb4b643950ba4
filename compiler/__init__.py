"""The optimising compiler: from `.pair` source to assembly and an image, and from a list of routines to a ROM."""

import lazy_loader

# The names are listed in `__init__.pyi`. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
