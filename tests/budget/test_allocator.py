import pytest
from hypothesis import given
from hypothesis import strategies as st

from brownout.budget.allocator import allocate_current


def create_demand(count=1, priority=0, minimum=0.0, target=50.0, maximum=None, headroom=0.0):
    return count, priority, minimum, target, target if maximum is None else maximum, headroom


def test_allocate_current_shortage_serves_higher_priority_first():
    demands = [create_demand(4, 0, target=70), create_demand(2, 1, target=60)]
    assert allocate_current(demands, 200) == pytest.approx([20, 60])


def test_allocate_current_equal_priority_splits_per_motor_up_to_each_target():
    demands = [create_demand(4), create_demand(1), create_demand(1, target=5)]
    assert allocate_current(demands, 105) == pytest.approx([20, 20, 5])


def test_allocate_current_minimum_precedes_priority():
    demands = [create_demand(4, 0, minimum=15, target=70), create_demand(2, 1, target=60)]
    assert allocate_current(demands, 100) == pytest.approx([15, 20])


def test_allocate_current_surplus_raises_idle_loads_to_maximum():
    demands = [create_demand(4, 0, target=40), create_demand(2, 1, 8, 8, maximum=30)]
    assert allocate_current(demands, 300) == pytest.approx([40, 30])


def test_allocate_current_headroom_is_reserved_as_root_sum_of_squares():
    idle = [create_demand(1, 1, current, current, headroom=current) for current in (30, 40)]
    assert allocate_current([create_demand(target=200), *idle], 150) == pytest.approx([100, 30, 40])


@given(
    st.lists(
        st.tuples(st.integers(1, 4), st.integers(0, 2), st.lists(st.floats(0, 100), min_size=3, max_size=3))
    ),
    st.floats(0, 500),
)
def test_allocate_current_any_demands_stay_within_bounds_and_capacity(rows, capacity):
    demands = [(count, priority, *sorted(currents), 0.0) for count, priority, currents in rows]
    currents = allocate_current(demands, capacity)
    total = minimum_total = 0.0
    for (count, _, minimum, _, maximum, _), current in zip(demands, currents, strict=True):
        assert minimum <= current <= maximum + 1e-9
        total, minimum_total = total + count * current, minimum_total + count * minimum
    maximum_total = sum(demand[0] * demand[4] for demand in demands)
    assert total == pytest.approx(min(max(capacity, minimum_total), maximum_total), abs=1e-4)
