"""The sampler, which draws ahead and does not wait for updates."""

import multiprocessing
import os
import signal
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from statistics_checks import assert_follows

import exampled
from exampled import FixedLen, TrainingExampleRecord
from exampled._connection.frame_socket import FrameSocket

SCHEMA = {"n": FixedLen(int)}


def tokens_of(client):
    return [record.resumption_token for record in client.read("c")]


def only(n, records):
    return np.arange(records) == n


def test_draws_follow_the_priorities_and_a_seed_repeats_them(client, fill):
    def draws(seed):
        with client.sampler("c", 100, schema=SCHEMA, priority_exponent=2, seed=seed) as sampler:
            return [tuple(batch["n"].tolist()) for batch in islice(sampler, 100)]

    fill(0, 20)
    client.set_priorities("c", tokens_of(client), range(20))
    batches = draws(1)
    assert_follows(Counter(sum(batches, ())), {n: n**2 for n in range(20)})
    assert batches == draws(1)
    assert len({*batches, *draws(2)}) == 200


@pytest.mark.parametrize("restart_every", [1000, 7])
def test_an_update_shows_in_every_batch_but_the_next(daemon, client, fill, restart_every):
    fill(0, 30)
    tokens = tokens_of(client)
    client.set_priorities("c", tokens, only(0, 30))
    with client.sampler("c", 8, schema=SCHEMA, priority_exponent=1) as sampler:
        for step in range(29):
            assert set(next(sampler)["n"].tolist()) == {max(step - 1, 0)}
            if step % restart_every == restart_every - 1:
                # This waits for the last update and for the batch that was drawn ahead.
                sampler.set_priorities([b"unknown" * 100] * 100, [1] * 100)
                daemon.stop()
                daemon.start()
            sampler.set_priorities(tokens, only(step + 1, 30))
    assert client.sample("c", 1, priority_exponent=1).tokens == [tokens[29]]


def test_an_update_that_a_killed_daemon_never_read_is_sent_again(daemon, client, fill):
    fill(0, 5)
    tokens = tokens_of(client)
    with client.sampler("c", 8, schema=SCHEMA, priority_exponent=1) as sampler:
        next(sampler)
        os.kill(daemon.pid, signal.SIGSTOP)
        sampler.set_priorities([*tokens, b"unknown"], only(3, 6))
        daemon.restart()
    assert sampler.skipped == 1
    assert client.sample("c", 20, priority_exponent=1).tokens == [tokens[3]] * 20


def test_a_sampler_goes_on_once_the_cause_of_an_error_is_gone(client, fill):
    sampler = client.sampler("c", 4, schema=SCHEMA, priority_exponent=1)
    with pytest.raises(exampled.NotFoundError):
        next(sampler)
    fill(0, 1)
    batch = next(sampler)
    with pytest.raises(exampled.InvalidArgumentError, match="number 2 is nan"):
        sampler.set_priorities(batch.tokens, [1, 1, float("nan"), 1])
    with pytest.raises(exampled.InvalidArgumentError, match="send less at a time"):
        sampler.set_priorities([b"x" * 500] * 10_000, [1] * 10_000)
    garbled = batch.tokens[0][:-2]
    sampler.set_priorities([garbled], [1])
    with pytest.raises(exampled.InvalidArgumentError, match="earlier update .* garbled"):
        sampler.set_priorities([b"unknown"], [1])
    assert next(sampler)["n"].tolist() == [0] * 4
    sampler.set_priorities([garbled], [1])
    assert sampler.skipped == 1
    with pytest.raises(exampled.InvalidArgumentError, match="garbled"):
        sampler.close()
    with pytest.raises(exampled.FailedPreconditionError, match="closed"):
        next(sampler)


@pytest.mark.parametrize("defaults", [1, 40_000])
def test_large_requests_do_not_deadlock_with_large_batches(client, defaults):
    names = [f"{n:0500}" for n in range(4)]
    client.append("c", [TrainingExampleRecord.of({"x": bytes(40_000)}, name) for name in names])
    schema = {key: FixedLen(float, [defaults], np.arange(defaults)) for key in "abc"}
    schema["x"] = FixedLen(bytes)
    draws = 200 if defaults == 1 else 20
    with client.sampler("c", draws, schema=schema, priority_exponent=1) as sampler:
        for batch in islice(sampler, 4):
            assert batch.uint8("x").shape == (draws, 40_000)
            sampler.set_priorities(names * 1000, [0, 0, 1, 0] * 1000)
        assert client.get("c", set(next(sampler).tokens)) == client.get("c", names[2:3])


def test_an_exception_in_the_loop_does_not_lose_the_last_update(client):
    client.append("c", [TrainingExampleRecord.of({"x": bytes(40_000)}, name) for name in "ab"])
    with pytest.raises(ZeroDivisionError):
        with client.sampler("c", 200, schema={"x": FixedLen(bytes)}) as sampler:
            next(sampler)
            sampler.set_priorities(["a", "b"], [0, 1])
            raise ZeroDivisionError
    assert client.sample("c", 1, priority_exponent=1).probabilities.tolist() == [1]


def test_an_interrupt_in_the_middle_of_a_reply_leaves_no_stale_batch(client, fill, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    fill(0, 2)
    with client.sampler("c", 20, schema=SCHEMA) as sampler:
        next(sampler)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(FrameSocket, "receive_array", interrupt)
            next(sampler)
        client.erase("c", where="n == 0")
        assert [batch["n"].tolist() for batch in islice(sampler, 3)] == [[1] * 20] * 3


def test_a_forked_child_does_not_repeat_its_parents_update(client, fill):
    def child():
        go.wait()
        next(sampler)
        sampler.close()

    fill(0, 2)
    tokens, context = tokens_of(client), multiprocessing.get_context("fork")
    go, process = context.Event(), context.Process(target=child)
    with client.sampler("c", 4, schema=SCHEMA, priority_exponent=1) as sampler:
        sampler.set_priorities(tokens, [1, 0])
        process.start()
        sampler.set_priorities(tokens, [0, 1])
    go.set()
    process.join()
    assert process.exitcode == 0
    assert client.sample("c", 20, priority_exponent=1).tokens == [tokens[1]] * 20
