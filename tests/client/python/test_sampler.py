"""The sampler, which draws ahead and does not wait for updates."""

import os
import signal
import threading
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from statistics_checks import assert_follows

import exampled
from exampled import FixedLen, TrainingExampleRecord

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
    sampler.set_priorities(batch.tokens, [float("nan")] * 4)
    with pytest.raises(exampled.InvalidArgumentError, match="earlier update .* not nan"):
        sampler.set_priorities(batch.tokens, [1] * 4)
    assert next(sampler)["n"].tolist() == [0] * 4
    sampler.set_priorities(batch.tokens, [-1] * 4)
    with pytest.raises(exampled.InvalidArgumentError, match="not -1"):
        sampler.close()
    with pytest.raises(exampled.FailedPreconditionError, match="closed"):
        next(sampler)


def test_large_updates_do_not_deadlock_with_large_batches(client):
    names = [f"{n:0500}" for n in range(4)]
    client.append("c", [TrainingExampleRecord.of({"x": bytes(40_000)}, name) for name in names])
    with client.sampler("c", 200, schema={"x": FixedLen(bytes)}, priority_exponent=1) as sampler:
        for batch in islice(sampler, 4):
            assert batch.uint8("x").shape == (200, 40_000)
            sampler.set_priorities(names * 1000, [0, 0, 1, 0] * 1000)
        assert client.get("c", set(next(sampler).tokens)) == client.get("c", names[2:3])


def test_a_sampler_can_be_used_after_an_interrupt(daemon, client, fill):
    fill(0, 1)
    with client.sampler("c", 4, schema=SCHEMA) as sampler:
        os.kill(daemon.pid, signal.SIGSTOP)
        main = threading.get_ident()
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, signal.pthread_kill, [main, signal.SIGINT]).start()
            next(sampler)
        os.kill(daemon.pid, signal.SIGCONT)
        assert [batch["n"].tolist() for batch in islice(sampler, 3)] == [[0] * 4] * 3
