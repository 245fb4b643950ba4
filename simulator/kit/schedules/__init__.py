"""The kit's programs for parallel machines.

rehearsal  whether a passage is legal, by the model's own rules
passages   random passages: control first, and then as many starts as fit
programs   whole programs of those, which halt or fault
coverage   how much of a machine they reach
"""

from .coverage import ScheduleCoverage
from .programs import faulting_schedule, random_schedule

__all__ = ["ScheduleCoverage", "faulting_schedule", "random_schedule"]
