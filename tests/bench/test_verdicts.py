"""From samples to figures, and from figures to verdicts."""

import random
from dataclasses import replace

import pytest

from bench import stats
from bench.interrupts.results import Intervals, Result, judge
from bench.interrupts.tables import slowdown_table
from bench.targets import Target, any_missed

GOOD = Result(
    plain_ms=30,
    time={"idle": 1.01, "5us": 1.02, "1us": 1.05},
    intervals={"5us": Intervals(p50_ns=5100, p99_ns=7000, max_ns=90000, delivered=0.97)},
    size={"nudge": 1.1},
    compile_time={"nudge": 1.1},
)


def misses(*odd_ones):
    """The targets missed by twenty good programs and these, with the program to blame."""
    results = {f"good{i}": GOOD for i in range(20)}
    results.update({f"odd{i}": result for i, result in enumerate(odd_ones)})
    return {target.name: target.note for target in judge(results) if target.verdict != "met"}


def test_a_typical_time_is_the_median_of_minimums():
    assert stats.typical([[12, 10, 90], [31, 30], [11, 500]]) == 11


@pytest.mark.parametrize("seed", range(20))
def test_the_ratio_survives_stalls_drift_and_a_few_odd_layouts(seed):
    rng = random.Random(seed)

    def repeats(time):
        return rng.sample([time, *(time + rng.expovariate(0.01) for _ in range(4))], 5)

    speeds = [rng.uniform(20, 40) for _ in range(7)]
    luck = rng.sample([1, 1, 1, 1, *(rng.uniform(0.5, 2) for _ in range(3))], 7)
    plain = [repeats(time) for time in speeds]
    probed = [repeats(time * 1.04 * factor) for time, factor in zip(speeds, luck, strict=True)]
    assert stats.time_ratio(probed, plain) == pytest.approx(1.04)


def test_a_speed_up_does_not_pay_for_a_slowdown():
    assert stats.geomean_slowdown([0.5, 1.21]) == pytest.approx(0.1)


def test_the_limit_itself_is_met_and_what_was_left_out_is_not():
    targets = [Target("a", 0.03, 0.03), Target("b", 0.03, None)]
    assert [target.verdict for target in targets] == ["met", "not measured"]
    assert not any_missed(targets)
    assert any_missed([*targets, Target("c", 0.03, 0.0301)])


def test_good_results_meet_every_target():
    assert misses() == {}


def test_one_slow_program_misses_the_worst_case_alone():
    slow = replace(GOOD, time={**GOOD.time, "5us": 1.11})
    assert misses(slow) == {"Slowdown at 5 µs, worst program": "odd0"}


@pytest.mark.parametrize(
    ("change", "target"),
    [
        ({"p50_ns": 4700}, "Error of the median interval, worst program"),
        ({"p50_ns": 5300}, "Error of the median interval, worst program"),
        ({"p99_ns": 7600}, "p99 interval over the request, worst program"),
    ],
)
def test_intervals_are_judged_by_the_worst_program(change, target):
    odd = replace(GOOD, intervals={"5us": replace(GOOD.intervals["5us"], **change)})
    assert misses(odd) == {target: "odd0"}


@pytest.mark.parametrize(
    ("change", "target"),
    [
        ({"time": {**GOOD.time, "5us": 1.05}}, "Slowdown at 5 µs, geomean"),
        ({"time": {**GOOD.time, "1us": 1.12}}, "Slowdown at 1 µs, geomean"),
        ({"time": {**GOOD.time, "idle": 1.04}}, "Slowdown with no handler, geomean"),
        ({"size": {"nudge": 1.5}}, "Code size, geomean"),
        ({"compile_time": {"nudge": 1.5}}, "Compile time, geomean"),
    ],
)
def test_a_geomean_is_missed_by_many_programs_and_not_by_one(change, target):
    odd = replace(GOOD, **change)
    assert misses(odd) == {}
    assert list(misses(*[odd] * 20)) == [target]


def test_a_variant_that_stalled_anywhere_gets_no_geomean():
    results = {
        "a": replace(GOOD, time={"signal-5us": 9.0}),
        "b": replace(GOOD, time={"signal-5us": None}),
    }
    *_, geomean, worst = slowdown_table(results, ["signal-5us"]).splitlines()
    assert geomean.split() == ["geomean", "-"]
    assert worst.split() == ["worst", "stalled"]
