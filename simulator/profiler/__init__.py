"""Where the cycles and the energy of a run go."""

from .measurement import Profile, Row, Spent, profile
from .page import profile_page

__all__ = ["Profile", "Row", "Spent", "profile", "profile_page"]
