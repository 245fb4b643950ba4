from .assertions import Trial, run_trial
from .batch import available_cores, run_batch
from .checker import Adjacency, Proof, Undecided, check, check_shares, place_name
from .engines.interface import DEFAULT_CYCLE_LIMIT, DEFAULT_HOST_CYCLE_LIMIT, Counters, EngineChoice, EngineName
from .host import Host, Printed, Run, check_inputs, run, run_probes, start
from .inputs import Values, Words
from .kit.comparison import Comparison, compare_trace
from .kit.coverage import Coverage
from .kit.export import export_run
from .kit.faulting_programs import faulting_program
from .kit.random_moduli import with_random_moduli
from .kit.random_programs import random_program
from .kit.schedules import ScheduleCoverage, faulting_schedule, random_schedule
from .observers.debugger import Debugger
from .observers.energy import Energy, Supply, estimate, supply
from .observers.profiler import Profile, Row, profile
from .observers.trace import EVERY_STEP, Selection, TraceFormat, record_run
from .reruns import rerun
from .workers import worker_processes

__all__ = [
    "DEFAULT_CYCLE_LIMIT",
    "DEFAULT_HOST_CYCLE_LIMIT",
    "EVERY_STEP",
    "Adjacency",
    "Comparison",
    "Counters",
    "Coverage",
    "Debugger",
    "Energy",
    "EngineChoice",
    "EngineName",
    "Host",
    "Printed",
    "Profile",
    "Proof",
    "Row",
    "Run",
    "ScheduleCoverage",
    "Selection",
    "Supply",
    "TraceFormat",
    "Trial",
    "Undecided",
    "Values",
    "Words",
    "available_cores",
    "check",
    "check_inputs",
    "check_shares",
    "compare_trace",
    "estimate",
    "export_run",
    "faulting_program",
    "faulting_schedule",
    "place_name",
    "profile",
    "random_program",
    "random_schedule",
    "record_run",
    "rerun",
    "run",
    "run_batch",
    "run_probes",
    "run_trial",
    "start",
    "supply",
    "with_random_moduli",
    "worker_processes",
]
