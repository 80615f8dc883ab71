"""Erasing by token, replacing, and the counts that show what a collection holds."""

import random
from collections import Counter
from pathlib import Path

import pytest

import exampled
from exampled import Selection, TrainingExampleRecord


def texts(records):
    return [record.features()["text"][0].decode() for record in records]


def store_holds(daemon, text):
    files = [path for path in Path(daemon.state_dir).rglob("*") if path.is_file()]
    return any(text.encode() in path.read_bytes() for path in files)


@pytest.fixture
def named(client):
    """Stores the records old-0 to old-4, with the tokens t0 to t4."""
    for n in range(5):
        client.append("c", [TrainingExampleRecord.of({"text": f"old-{n}"}, f"t{n}")])


def test_erasing_by_token_leaves_no_trace_and_can_be_repeated(daemon, client, named):
    minted = [r.resumption_token for r in client.read("c", Selection(cursor="k"))]
    with pytest.raises(exampled.NotFoundError, match='"typo" is unknown'):
        client.erase("c", ["t1", "typo"])
    assert client.erase("c", ["t1", minted[1], minted[3]], dry_run=True) == 2
    assert store_holds(daemon, "old-1")
    assert client.erase("c", ["t1", minted[1], minted[3]]) == 2
    assert not store_holds(daemon, "old-1") and not store_holds(daemon, "old-3")
    assert client.erase("c", ["t1"]) == client.erase("c", []) == 0
    assert texts(client.read("c", Selection(after="t1"))) == ["old-2", "old-4"]
    assert texts(client.get("c", ["t0", "t1", "typo", minted[3], "t4"], skip_missing=True)) == [
        "old-0",
        "old-4",
    ]
    assert client.get("c", ["t1"] * 600, skip_missing=True) == []
    with pytest.raises(exampled.NotFoundError):
        client.get("d", ["t1"], skip_missing=True)


def test_a_replacement_is_new_to_cursors_and_its_token_keeps_the_old_place(daemon, client, named):
    with client.read("c", Selection(cursor="k")) as reader:
        list(reader), reader.commit()
    assert client.replace("c", {"t1": {"text": "wrong-again"}}).stored == 1
    assert client.replace("c", {"t1": {"text": "new-1"}, "t9": {"text": "new-9"}}).stored == 2
    assert client.replace("c", {"t1": {"text": "new-1"}}).duplicates == 1
    assert not store_holds(daemon, "old-1") and not store_holds(daemon, "wrong-again")
    daemon.restart()
    assert texts(client.get("c", ["t1"])) == ["new-1"]
    assert texts(client.read("c", Selection(cursor="k"))) == ["new-1", "new-9"]
    rest = list(client.read("c", Selection(after="t1")))
    assert texts(rest) == ["old-2", "old-3", "old-4", "new-1", "new-9"]
    assert rest[3].producer_token == b"t1" and rest[4].resumption_token == b"t9"
    assert texts(client.read("c", Selection(after=rest[3].resumption_token))) == ["new-9"]
    batches = list(
        client.read_tensors(
            "c", schema={"text": exampled.FixedLen(bytes)}, batch_size=5, tokens=True
        )
    )
    assert batches[0].tokens[-1] == rest[3].resumption_token
    with pytest.raises(exampled.AlreadyExistsError):
        client.append("c", [TrainingExampleRecord.of({"text": "old-1"}, "t1")])
    assert client.erase("c", ["t1"]) == 1
    assert texts(client.read("c", Selection(after="t1"))) == ["old-2", "old-3", "old-4", "new-9"]
    assert client.replace("c", {"t1": {"text": "back"}}).removed == 1
    daemon.ctl("check")


def test_a_record_without_a_producers_token_is_replaced_by_its_minted_one(client):
    client.append("c", [{"text": f"old-{n}"} for n in range(3)])
    records = list(client.read("c"))
    for text in ("first", "second"):
        records[0].training_example = exampled.encode_example({"text": text})
        assert client.replace("c", records).stored == 1
        assert texts(client.get("c", [records[0].resumption_token])) == [text]
    assert texts(client.read("c", Selection(after=records[0].resumption_token))) == [
        "old-1",
        "old-2",
        "second",
    ]


def test_a_refused_batch_replaces_nothing(client, named):
    good = TrainingExampleRecord.of({"text": "new"}, "t0")
    for bad, message in [
        (TrainingExampleRecord(b"\xff", b"t1"), "not a valid"),
        (TrainingExampleRecord.of({"text": "x"}), "no token to say"),
        (TrainingExampleRecord.of(None, "t1"), "no example to put"),
        (TrainingExampleRecord.of({"text": "x"}, "ex1.AAAA"), "garbled"),
        (good, "same record as an earlier"),
    ]:
        with pytest.raises(exampled.InvalidArgumentError, match=message) as raised:
            client.replace("c", [good, bad])
        assert raised.value.refusal.index == 1
    with pytest.raises(exampled.InvalidArgumentError, match="at most 1,024"):
        client.replace("c", [good] * 1025)
    assert (
        texts(client.read("c"))
        == texts(client.get("c", [f"t{n}" for n in range(5)]))
        == [f"old-{n}" for n in range(5)]
    )


def test_counts_and_filters_give_the_same_with_an_index_as_without(client):
    rng = random.Random(0)
    values = [0, 1, 2, 2.5, "cat", [1, 2], None]
    rows = [{"v": rng.choice(values), "n": n} for n in range(300)]
    examples = [exampled.encode_example(row) for row in rows]
    filters = [
        "v == 1",
        "v != 1",
        "not v == 1",
        "not has(v)",
        "v > 1 and n < 200",
        "v == 0 or n < 9",
        "not (v in (0, 2) or n > 250)",
        'v == "cat"',
        "bucket(v, 2) == 0",
        "v == 2 and bucket(2) == 1",
    ]
    for name in ("plain", "indexed"):
        client.append(name, examples[:250])
        if name == "indexed":
            client.count_by(name, "v")
        client.erase(name, where="n < 20 or bucket(n, 7) == 0")
        client.append(name, examples[250:])
    for where in filters:
        for selection in (Selection(where=where), Selection(where=where, shuffle=1)):
            found = [
                [r.training_example for r in client.read(name, selection)]
                for name in ("plain", "indexed")
            ]
            assert found[0] == found[1] and found[0]
            assert client.count("indexed", selection) == len(found[0])
    assert client.count("indexed", Selection(where="v == 1"), scan=False) > 0
    with pytest.raises(exampled.FailedPreconditionError, match="takes a scan"):
        client.count("plain", Selection(where="v == 1"), scan=False)

    def key(row):
        value = row["v"]
        return value.encode() if value == "cat" else tuple(value) if value == [1, 2] else value

    for selection in (
        Selection(),
        Selection(where="n > 99"),
        Selection(where="v != 0"),
        Selection(shard=(0, 2)),
    ):
        left = [rows[record.features()["n"][0]] for record in client.read("indexed", selection)]
        counts = client.count_by("indexed", "v", selection)
        assert counts == Counter(map(key, left))


def test_a_comparison_ranks_features_by_drift(client):
    def rows(day):
        for n in range(400):
            row = {
                "day": day,
                "same": n % 10,
                "shifted": n % 8 + 4.0 * day,
                "word": "ab"[n % 4 < 1 + day],
            }
            yield row | ({"fading": 1} if day == 0 or n % 10 else {})

    client.append("c", [*rows(0), *rows(1)])
    report = client.compare("c", Selection(where="day == 1"), Selection(where="day == 0"))
    drifts = [(feature["name"], feature["drift"]) for feature in report["features"]]
    assert drifts == [("day", 1), ("shifted", 0.5), ("word", 0.25), ("fading", 0.1), ("same", 0)]
    bins = report["features"][1]["histogram"]
    assert [(each["low"], each["count"], each["baseline"]) for each in bins] == [
        (low, 50 * (low >= 4), 50 * (low < 8)) for low in range(12)
    ]
    with pytest.raises(exampled.FailedPreconditionError, match="baseline has no records"):
        client.compare("c", Selection(), Selection(where="day == 2"))


def test_every_token_of_a_record_names_it_after_many_replacements(daemon, client):
    client.append("c", [{"text": "version-0"}])
    tokens = []
    for version in range(1, 4):
        tokens.append(next(client.read("c")).resumption_token)
        client.replace("c", {tokens[-1]: {"text": f"version-{version}"}})
    assert texts(client.get("c", tokens)) == ["version-3"] * 3
    assert client.erase("c", [tokens[1]]) == 1 and not store_holds(daemon, "version-")
    daemon.ctl("check")


def test_replacements_never_join_into_a_window(client, named):
    windows = Selection(window=exampled.Window(2, stride=1))
    assert client.count("c", windows) == 4
    client.replace("c", {"t3": {"text": "new-3"}})
    client.append("c", [TrainingExampleRecord.of({"text": "between"}, "between")])
    client.replace("c", {"t0": {"text": "new-0"}})
    client.erase("c", ["between"])
    assert [texts(window) for window in client.read("c", windows)] == [["old-1", "old-2"]]
