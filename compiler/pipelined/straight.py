"""List scheduling of straight code. Tasks are placed in the order in which they would have to start at the latest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random

from ..ir import Value
from .reservations import Reservations, unit_claims
from .selection import Task
from .timetable import NEVER, Timetable

PASSES = 6


def users_of(tasks: Sequence[Task]) -> dict[Value, list[Task]]:
    users = defaultdict(list)
    for task in tasks:
        for operand in dict.fromkeys(task.operands):
            users[operand].append(task)
    return dict(users)


def schedule_before_loop(table: Timetable, tasks: Sequence[Task], random: Random) -> bool:
    """Fit the tasks in before the pinned words that need them. Each call breaks ties another way."""
    users = users_of(tasks)
    latest: dict[Task, float] = {}
    for task in reversed(tasks):
        needed = min([table.needed(task.result), *(latest[user] for user in users.get(task.result, ()))])
        latest[task] = needed - task.latency - random.random()
    return all(table.place(task, users) is not None for task in sorted(tasks, key=latest.__getitem__))


def schedule_straight(empty: Timetable, tasks: Sequence[Task], registers: Mapping[Value, int]) -> Timetable | None:
    """The shortest of a few schedules, with the results in `registers` put there.

    The first follows the source, which tends to need the fewest registers. Each other takes its order from a backward
    schedule of the one before, and so learns which units are contended (Valls, Ballestín and Quintanilla, 2005).
    """
    users = users_of(tasks)
    order, best = list(tasks), None
    for _ in range(PASSES):
        table, finishes = empty.copy(), {}
        for task in order:
            cycle = table.place(task, users, registers.get(task.result))
            if cycle is None:
                return best
            finishes[task] = cycle + task.latency
        best = table if best is None or table.end < best.end else best
        order = _backwards(table, sorted(order, key=finishes.__getitem__), users)
    return best


def _backwards(table: Timetable, tasks: list[Task], users: Mapping[Value, list[Task]]) -> list[Task]:
    """The order in which the tasks start if each, from the last, goes as late as its unit allows."""
    units = Reservations(table.machine)
    latest: dict[Task, int] = {}
    for task in reversed(tasks):
        delay = table.files[table.machine.file_of[table.homes[task.result].register]].delay
        cycle = min((latest[user] for user in users.get(task.result, ())), default=NEVER) - task.latency - delay
        while not (start := next((each for each in task.starts if units.is_idle(each, cycle)), None)):
            cycle -= 1
        units.take(unit_claims(start, cycle, task))
        latest[task] = cycle
    return sorted(tasks, key=latest.__getitem__)
