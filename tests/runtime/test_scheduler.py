import random

import pytest

from edge_agent.agent.requests import (
    AddFrame,
    AddTurn,
    Ask,
    ClearContext,
    Generate,
    Observe,
    Prepare,
    Request,
    Stop,
)
from edge_agent.runtime.scheduler import PATIENCE_S, Scheduler, Verdict
from tests.agent.stage import Scene

A, B, C = Scene(0.3).frames()
WATCH, EARLY = Request(Observe(A), 0, 0), Request(Prepare(A), 0, 0)


def holding(*works):
    scheduler = Scheduler()
    for work in works:
        scheduler.submit(Request(work, 0, 0), 0)
    return scheduler


def order(scheduler, now=0, busy=False):
    return [request.work for request in iter(lambda: scheduler.take(now, busy=busy), None)]


def test_the_conversation_goes_first_then_an_early_frame_then_the_newest_watched_one():
    works = Observe(A), Prepare(B), Observe(C), AddTurn("a", "b"), Generate(5)
    scheduler = holding(*works)
    assert order(scheduler) == [*works[3:], Prepare(B), Observe(C)] and scheduler.dropped == 1


def test_frames_stand_back_for_recognition_until_the_watches_are_overdue():
    scheduler = holding(Observe(A), Prepare(B), Generate(5))
    assert order(scheduler, busy=True) == [Generate(5)]
    assert scheduler.between(WATCH, 0, busy=True, served=False) is Verdict.WAIT
    assert order(scheduler, PATIENCE_S, busy=True) == [Observe(A)]
    for frame in (WATCH, EARLY):  # a recogniser that hangs must not hold the watches up
        assert scheduler.between(frame, PATIENCE_S, busy=True, served=False) is Verdict.GO_ON


@pytest.mark.parametrize(
    ("frame", "work", "verdict"),
    [
        (WATCH, Generate(5), None),
        (WATCH, Ask("a"), None),
        (WATCH, ClearContext(keep_scene=True), None),
        (WATCH, ClearContext(), Verdict.GIVE_UP),
        (WATCH, AddFrame(B), Verdict.GIVE_UP),
        (WATCH, AddFrame(A), Verdict.GO_ON),
        (EARLY, Generate(5), None),
        (EARLY, Ask("a"), Verdict.GO_ON),
        (EARLY, AddFrame(A), Verdict.GO_ON),
        (EARLY, AddFrame(B), Verdict.GIVE_UP),
        (EARLY, AddFrame(B, since=0), Verdict.GO_ON),
    ],
)
def test_between_two_stages_a_request_is_served_or_waits_or_takes_the_encoder(frame, work, verdict):
    step = holding(work).between(frame, 0, busy=False, served=False)
    assert step == (verdict or Request(work, 0, 0))


def test_a_watched_frame_that_was_given_up_is_begun_again():
    scheduler = holding(Observe(A))
    scheduler.finished(scheduler.take(0, busy=False), 0.1, given_up=True)
    assert order(scheduler) == [Observe(A)] and not scheduler.dropped


def test_a_reply_begins_on_the_frame_that_is_ready_and_an_overdue_watch_goes_next():
    scheduler = holding(Prepare(A))
    scheduler.finished(scheduler.take(0, busy=False), 0, given_up=False)
    for work in (Observe(B), AddFrame(C, since=0), Ask("a"), Ask("b")):
        scheduler.submit(Request(work, 0, 0), 0)
    assert scheduler.between(WATCH, PATIENCE_S, busy=False, served=False) is Verdict.GIVE_UP
    assert order(scheduler, PATIENCE_S) == [AddFrame(A), Ask("a"), Observe(B), Ask("b")]


@pytest.mark.parametrize("between", [(), (ClearContext(),), (AddFrame(B),)])
def test_a_frame_that_is_too_old_or_has_been_replaced_stands_in_for_none(between):
    scheduler, show = holding(Prepare(A)), AddFrame(C, since=0 if between else 0.1)
    scheduler.finished(scheduler.take(0, busy=False), 0, given_up=False)
    for work in (*between, show):
        scheduler.submit(Request(work, 0, 0), 0)
    assert order(scheduler) == [*between, show]


def test_a_stop_keeps_one_frame_for_the_next_question_unless_that_brings_its_own():
    given_up = AddFrame(A), AddFrame(B), Ask("a"), Generate(5), Stop()
    assert order(holding(*given_up, Ask("b"))) == [AddFrame(B), Stop(), Ask("b")]
    assert order(holding(*given_up, AddFrame(C))) == [Stop(), AddFrame(C)]


def test_the_next_visitor_never_cancels_the_forgetting_of_the_last():
    waking = ClearContext(keep_scene=True)
    assert order(holding(Ask("a"), ClearContext(), Stop(), waking)) == [ClearContext(), waking]


def test_the_rest_of_a_reply_that_was_stopped_is_not_written():
    scheduler = holding(Generate(5))
    rest = scheduler.take(0, busy=False)
    scheduler.submit(Request(Stop(), 0, 1), 0)
    scheduler.put_back(rest)
    assert order(scheduler) == [Stop()]


@pytest.mark.parametrize("seed", range(20))
def test_under_any_load_the_watches_keep_their_rate_and_tokens_keep_coming(seed):
    """A reply that never ends, with new questions, and recognition that comes and goes."""
    chance, scheduler, stages, step_s = random.Random(seed), Scheduler(), 6, 0.1
    now, frames, tokens = 0.0, [0.0], [0.0]

    def step():
        nonlocal now
        now += step_s
        scheduler.submit(Request(Observe(A), now, 0), now)
        if chance.random() < 0.1:
            for work in (Stop(), AddFrame(B), Ask("a"), Generate(1)):
                scheduler.submit(Request(work, now, 0), now)

    def serve(request):
        tokens.append(now)
        if isinstance(request.work, Generate):
            scheduler.put_back(request)
        step()

    def run(frame):
        for _ in range(stages):
            step()
            served = False
            while (
                what := scheduler.between(frame, now, busy=True, served=served)
            ) != Verdict.GO_ON:
                if what is Verdict.GIVE_UP:
                    return False
                served |= what is not Verdict.WAIT
                step() if what is Verdict.WAIT else serve(what)
        return True

    scheduler.submit(Request(Generate(1), 0, 0), 0)
    while now < 30:
        request = scheduler.take(now, busy=chance.random() < 0.5)
        if request is None:
            step()
        elif isinstance(request.work, Observe):
            finished = run(request)
            scheduler.finished(request, now, given_up=not finished)
            frames += [now] * finished
        else:
            serve(request)

    def longest_gap(times):
        return max(b - a for a, b in zip(times, [*times[1:], now], strict=True))

    assert longest_gap(frames) <= PATIENCE_S + (4 * stages + 5) * step_s + 1e-6
    assert longest_gap(tokens) <= (stages + 1) * step_s + 1e-6
