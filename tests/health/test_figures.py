import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factbus.aws.presence import Presence
from factbus.cli.commands.status import print_overview
from factbus.domain import jsontext
from factbus.domain.figures import HOUR, added, duration_bucket, p95_seconds
from factbus.health import backlogs, letter_counts
from factbus.operations.consumers import pause, resume
from tests.support import scripted_run
from tests.support.deployed import event
from tests.support.fake_aws import aws_error
from tests.support.small_configs import SEEDED


def timed(milliseconds):
    return {"completed": 1, "duration_ms": milliseconds, f"duration.{duration_bucket(milliseconds)}": 1}


def test_a_scripted_run_gives_exactly_its_figures_before_and_after_they_are_rolled_up(bus, watched, capsys):
    bus.deploy(**scripted_run.SECTIONS)
    bus.restart_functions()
    scripted_run.play(bus)

    def figures():
        return scripted_run.figures_of(json.loads(jsontext.dumps(watched.overview())))

    assert figures() == scripted_run.EXPECTED
    print_overview(watched.overview())
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines() if line}
    assert rows["shaky"][:5] == ["degraded", "75%", "3", "3", "1"]
    assert rows["held"] == ["paused", "-", "0", "0", "0", "-", "-", "0%", "3", "0", "-"]
    watched.review()
    assert figures() == scripted_run.EXPECTED
    watched.review(every=2 * HOUR)
    assert figures()["totals"] == scripted_run.EXPECTED["totals"]


def test_a_failure_and_its_replay_show_without_waiting_for_a_review(watched):
    watched.work(200)
    watched.review()
    watched.work(500)
    failing = watched.figures()
    assert (failing.health, failing.dlq_depth, failing.last_status) == ("failing", 1, "dead")
    watched.review()
    assert {each.trouble for each in watched.overview().alerts} == {"failure_rate", "dead_letters"}

    watched.bus.receiver.answer("/job", 200)
    watched.replay_all()
    mended = watched.figures()
    assert (mended.health, mended.dlq_depth, mended.reasons) == ("healthy", 0, [])
    assert (mended.completed, mended.failed) == (2, 1)
    assert watched.overview().alerts == []


def test_an_open_delivery_past_its_sla_is_already_a_violation_and_is_counted_once(bus, watched):
    watched.configure(sla_seconds=30)
    watched.work(200)
    pause(bus.stack, "job")
    bus.pass_time(2)
    watched.work(200)
    bus.run(3)
    assert bus.messages(bus.queue_of("job")) == []
    assert (watched.figures().backlog, watched.figures().sla_compliance) == (1, 1)
    bus.pass_time(31)
    assert (watched.figures().overdue, watched.figures().sla_compliance) == (1, 0.5)
    resume(bus.stack, "job")
    bus.run(2)
    done = watched.figures()
    assert (done.backlog, done.overdue, done.sla_violations, done.sla_compliance) == (0, 0, 1, 0.5)


def test_a_caller_who_may_read_no_row_gets_the_overdue_from_the_last_review(bus, watched):
    watched.configure(sla_seconds=30)
    pause(bus.stack, "job")
    bus.put(event("test.single"), event("test.single"))
    bus.run()
    watched.review()

    def refusing_facts(real):
        answer = real()
        if "facts" in answer["Responses"]:
            raise aws_error("AccessDeniedException")
        return answer

    bus.dynamodb.fail("batch_get_item", *[refusing_facts] * 20)
    assert (watched.figures().backlog, watched.figures().overdue) == (2, 2)


def test_work_leaves_the_figures_after_24_hours_but_its_last_status_stays(bus, watched):
    watched.work(200)
    watched.review(every=23 * HOUR)
    assert watched.figures().series.completed == [1] + [0] * 23
    assert watched.overview().series.events == [1] + [0] * 23
    bus.pass_time(HOUR)
    later = watched.figures()
    assert (later.health, later.success_rate, later.last_status) == ("idle", None, "completed")


def test_a_count_that_comes_after_its_hour_was_rolled_up_is_picked_up(bus, watched):
    watched.review()
    bus.stack.tallies.add_for_consumer("job", bus.clock() - 5 * HOUR, timed(40), "completed")
    watched.review(every=600)
    assert watched.figures().series.completed[-6] == 1


def test_the_average_is_exact_and_the_p95_is_not_the_slowest(bus, watched):
    counts = added(map(timed, [100] * 94 + [1000] * 5 + [60_000]))
    bus.stack.tallies.add_for_consumer("job", bus.clock(), counts, "completed")
    assert (watched.figures().avg_seconds, watched.figures().p95_seconds) == (0.744, 1.024)


@settings(SEEDED, max_examples=60)
@given(st.lists(st.integers(1, 10**7), min_size=1, max_size=60))
def test_the_p95_is_never_too_low_nor_a_fifth_too_high(durations):
    exact = sorted(durations)[math.ceil(len(durations) * 95 / 100) - 1]
    assert exact <= round(p95_seconds(added(map(timed, durations))) * 1000) <= exact * 1.19 + 0.5


def test_past_its_bound_a_count_says_at_least_and_a_flood_hides_no_other_consumer(bus, watched, monkeypatch):
    monkeypatch.setattr(letter_counts, "MOST_COUNTED", 3)
    monkeypatch.setattr(backlogs, "MOST_COUNTED", 3)
    bus.receiver.answer("/pager", 500)
    bus.put(event("test.undeclared"))
    bus.run()
    watched.review()
    watched.work(*[500] * 4)
    pause(bus.stack, "pager")
    pause(bus.stack, "job")
    bus.pass_time(2)
    watched.work(*[200] * 4)
    watched.review()
    job = watched.figures()
    assert (job.dlq_depth, job.dlq_depth_at_least, job.backlog, job.backlog_at_least) == (3, True, 3, True)
    assert watched.figures("pager").dlq_depth == 1
    assert watched.overview().totals.dead_letters_at_least


def test_an_expired_dead_letter_is_not_counted_while_its_row_lingers(bus, watched):
    watched.work(500)
    bus.pass_time(31 * 24 * HOUR)
    assert (watched.figures().dlq_depth, bus.letters()) == (0, [])


def test_a_missing_worker_matters_only_once_work_has_waited_for_it(bus, watched):
    watched.configure(via="worker")
    assert (watched.figures().health, watched.figures().worker_ready) == ("idle", False)
    watched.work(200)
    bus.pass_time(125)
    assert watched.figures().health == "failing"
    assert "factbus work" in watched.figures().reasons[0]
    Presence(bus.stack.state_table).announce("job", bus.clock())
    assert (watched.figures().health, watched.figures().worker_ready) == ("healthy", True)


@pytest.mark.parametrize("odd", [{"completed": "many"}, {"duration.x": 1}, {"last_at": 10**30}, {"dead": -1}])
def test_odd_values_in_a_workers_own_row_do_not_break_the_overview(bus, watched, odd):
    row = {"pk": "C#job", "sk": f"T#{int(bus.clock() // HOUR)}", "last_status": "completed", **odd}
    bus.stack.state_table.write(bus.stack.state_table.putting(row))
    assert (watched.figures().completed, watched.figures().failed) == (0, 0)
