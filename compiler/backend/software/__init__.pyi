from .costs import HostCosts
from .linking import Software, compile_for_host

__all__ = ["HostCosts", "Software", "compile_for_host"]
