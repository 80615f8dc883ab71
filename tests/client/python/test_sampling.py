"""Live sampling, uniform and by priority."""

from collections import Counter

import numpy as np
import pytest
from statistics_checks import assert_follows

import exampled
from exampled import FixedLen, Selection, TrainingExampleRecord

SCHEMA = {"n": FixedLen(int)}


def tokens_of(client):
    return {int(r.features()["n"][0]): r.resumption_token for r in client.read("c")}


def check_draws(client, weights, exponent):
    batch = client.sample_tensors("c", 16_000, schema=SCHEMA, priority_exponent=exponent, seed=1)
    assert_follows(Counter(batch["n"].tolist()), weights)
    total = sum(weights.values())
    assert batch.probabilities == pytest.approx([weights[n] / total for n in batch["n"]], rel=1e-5)
    assert batch.population == len(weights)


@pytest.mark.parametrize("erased", ["n < 0", "n < 9 or n == 50", "bucket(n, 20) > 0"])
def test_uniform_draws_cover_what_is_there_now(client, fill, erased):
    fill(0, 600)
    client.erase("c", where=erased)
    weights = dict.fromkeys(tokens_of(client), 1)
    check_draws(client, weights, 0)
    few = Counter()
    for seed in range(1500):
        few.update(client.sample_tensors("c", 2, schema=SCHEMA, seed=seed)["n"].tolist())
    assert_follows(few, weights)


def test_draws_follow_the_priorities_through_appends_erasures_and_restarts(daemon, client, fill):
    fill(0, 9000)
    client.erase("c", where="bucket(n, 30) > 0")
    tokens = tokens_of(client)
    priorities = dict(zip(tokens, np.random.default_rng(0).integers(0, 6, len(tokens)).tolist()))
    assert client.set_priorities("c", tokens.values(), list(priorities.values())) == 0

    def check():
        for exponent in (0.6, 2):
            check_draws(client, {n: each**exponent for n, each in priorities.items()}, exponent)

    check()
    fill(9000, 9010)
    priorities |= dict.fromkeys(range(9000, 9010), 5)
    daemon.restart()
    check()
    client.erase("c", where="n < 1000 or n >= 4000 and n < 8500")
    gone = [n for n in tokens if n < 1000 or 4000 <= n < 8500]
    kept = next(n for n in tokens if n not in gone)
    assert client.set_priorities(
        "c", [tokens[n] for n in [*gone, kept]], [9] * (len(gone) + 1)
    ) == len(gone)
    fill(9010, 9020)
    priorities = {n: each for n, each in priorities.items() if n not in gone}
    priorities |= dict.fromkeys([kept, *range(9010, 9020)], 9)
    check()
    daemon.restart()
    check()


def test_a_stream_of_updates_costs_few_writes_and_a_stop_saves_the_last(daemon, client, fill):
    def written():
        with open(f"/proc/{daemon.pid}/io") as counters:
            return int(dict(line.split(": ") for line in counters)["write_bytes"])

    fill(0, 2000)
    tokens, rng, before = list(tokens_of(client).values()), np.random.default_rng(0), written()
    for _ in range(2000):
        client.set_priorities("c", tokens[:50], rng.random(50))
    # Each update would cost over 30 KB if it were written.
    assert written() - before < 16 << 20
    client.set_priorities("c", tokens, [0] * 1999 + [2])
    daemon.stop()
    daemon.start()
    assert client.sample("c", 20, priority_exponent=1).tokens == [tokens[-1]] * 20


def test_a_sample_has_records_tokens_and_probabilities(client):
    client.append(
        "c", [TrainingExampleRecord.of({"n": n, "x": bytes(40_000)}, f"t{n}") for n in range(4)]
    )
    sample = client.sample("c", 50, seed=7)
    assert sample.probabilities.tolist() == [0.25] * 50 and sample.population == 4
    assert (
        sample.records == client.sample("c", 50, seed=7).records != client.sample("c", 50).records
    )
    assert [r.resumption_token for r in client.get("c", sample.tokens)] == [
        r.producer_token for r in sample.records
    ]
    assert client.set_priorities("c", ["t0", "t1", "t2", "unknown"], np.zeros((4, 1))) == 1
    assert {r.producer_token for r in client.sample("c", 9, priority_exponent=1).records} == {b"t3"}
    client.set_schema("c", SCHEMA)
    assert client.sample_tensors("c", 3, priority_exponent=1)["n"].tolist() == [3, 3, 3]
    shuffled = [r.resumption_token for r in client.read("c", Selection(shuffle=1, cursor="k"))]
    assert client.set_priorities("c", shuffled * 5000, [0] * 20_000) == 0
    with pytest.raises(exampled.FailedPreconditionError, match="has the priority 0"):
        client.sample("c", 1, priority_exponent=1)


def test_mistakes_are_refused_and_change_nothing(client, fill):
    with pytest.raises(exampled.NotFoundError):
        client.sample("c", 1)
    fill(0, 0)
    with pytest.raises(exampled.FailedPreconditionError, match="no records to draw"):
        client.sample("c", 1)
    fill(0, 2)
    tokens = list(tokens_of(client).values())
    for priorities in ([0, float("nan")], [0, -1], [0, float("inf")], [0]):
        with pytest.raises(exampled.InvalidArgumentError, match="priority"):
            client.set_priorities("c", tokens, priorities)
    with pytest.raises(exampled.InvalidArgumentError, match="garbled"):
        client.set_priorities("c", [tokens[0], tokens[1][:-2]], [0, 0])
    with pytest.raises(exampled.InvalidArgumentError, match="exponent must be from 0 to 4"):
        client.sample("c", 1, priority_exponent=-1)
    check_draws(client, {0: 1, 1: 1}, 1)


def test_a_new_collection_does_not_inherit_priorities(client, fill):
    fill(0, 2)
    client.set_priorities("c", tokens_of(client).values(), [0, 7])
    client.delete("c")
    fill(0, 2)
    check_draws(client, {0: 1, 1: 1}, 1)
