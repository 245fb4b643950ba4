"""The reservation table and the count of registers, each against a plain list of cycles."""

import random
from collections import Counter

import pytest

from pairc.compiler.backend.scheduled import Target
from pairc.compiler.backend.scheduled.occupancy import Occupancy
from pairc.compiler.backend.scheduled.operations import Task
from pairc.compiler.backend.scheduled.reservations import NEVER, Access, Reservations
from pairc.isa import load_machine, machine_of, with_settings


def datapath(**settings):
    return Target(machine_of(with_settings(load_machine("bn-dual-core").description, settings))).stages[0]


@pytest.mark.parametrize("period", [NEVER, 12, 5])
@pytest.mark.parametrize("seed", range(4))
def test_a_unit_is_free_unless_its_lanes_are_taken_or_a_batch_is_in_the_way(period, seed):
    stage, generator = datapath(count=1, **{"mul.latency": 4, "mul2.latency": 6}), random.Random(seed)
    options = [stage.fields[stage.machine.moduli[0]].sums["++"][0], stage.products[0], stage.quadratic_products[-2][0]]
    table, booked = Reservations(stage, period), []

    def is_legal(starts):
        lanes, owners = Counter(), {}
        for option, cycle in starts:
            lanes[cycle % period] += option.lanes
            for step in range(option.busy):
                if owners.setdefault((cycle + step) % period, step) != step:
                    return False
        return max(lanes.values()) <= 3

    for _ in range(200):
        option, cycle = generator.choice(options), generator.randrange(30)
        starts = [booking[1:] for booking in booked]
        assert table.is_free(option, cycle) == is_legal([*starts, (option, cycle)])
        if period == NEVER:
            first = next(each for each in range(cycle, 99) if is_legal([*starts, (option, each)]))
            assert table.earliest([[option]], cycle) == first
        if table.is_free(option, cycle):
            booked.append((Task((), (), (option,)), option, cycle))
            table.take_unit(*booked[-1])
        elif booked and generator.random() < 0.5:
            table.release_unit(*booked.pop(generator.randrange(len(booked))))


def test_ports_are_shared_by_reads_of_one_value_in_one_cycle_only():
    table = Reservations(datapath(read_ports=2, write_ports=2, **{"main.ports": 3}), period=10)
    table.take_ports([Access("main", 1, "a"), Access("main", 1, "b")])
    assert table.has_ports([Access("main", 1, "a"), Access("main", 1, "c", is_write=True)])
    assert not table.has_ports([Access("main", 11, "a")])
    assert not table.has_ports([Access("main", 1, value, is_write=True) for value in "cd"])
    assert not table.has_ports([Access("main", 2, value, is_write=True) for value in "cde"])


@pytest.mark.parametrize("seed", range(4))
def test_occupancy_counts_as_a_list_does(seed):
    generator, occupancy, taken = random.Random(seed), Occupancy(3), [0] * 60
    for _ in range(40):
        start = generator.randrange(40)
        stop = start + generator.randrange(1, 12)
        full = next((cycle for cycle in range(start, 60) if taken[cycle] == 3), NEVER)
        assert occupancy.first_full(start) == full
        assert occupancy.free_for_good(2, start) == next(c for c in range(start, 60) if max(taken[c:]) <= 1)
        if stop <= full:
            occupancy.add(start, stop, 1)
            taken[start:stop] = [count + 1 for count in taken[start:stop]]
