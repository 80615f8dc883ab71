"""A trainer whose reads draw on a feature index, in a collection that is being thinned out."""

from dataclasses import replace
from itertools import count, islice

import exampled
from checker.history import Resumption
from driver import LoopingClient
from exampled import Selection, TrainingExampleRecord


class Chooser(LoopingClient):
    """Notes what a cursor has left after each commit, and later compares what it then delivers.

    In between it appends, erases, replaces and sets priorities, while retention evicts.
    """

    SETTINGS = 'max_records = 400\nkeep = "reservoir"\nkeep_by = "label"'

    def __init__(self, driver, name, pause, history):
        super().__init__(driver, name, pause)
        self._history, self._numbers = history, count()
        self._selections = {
            "balanced": Selection(balance="label", weights={0: 0.5}, shuffle=1),
            "windows": Selection(window=exampled.Window(2, 1, "label"), shuffle=1),
            "rehearsed": Selection(rehearse=0.5, shuffle=1),
        }
        self._rests = dict.fromkeys(self._selections)
        self.client.append(name, [self._example()])

    def step(self):
        with self.driver.call("choose"):
            self._change()
            self._train(self.random.choice(list(self._selections)))

    def _example(self):
        return {"n": next(self._numbers), "label": self.random.choice((0, 0, 0, 1, 1, 2))}

    def _change(self):
        client, name = self.client, self.name
        examples = [self._example() for _ in range(self.random.randint(5, 80))]
        client.append(name, [TrainingExampleRecord.of(each, f"t{each['n']}") for each in examples])
        tokens = client.sample(name, 8, priority_exponent=1).tokens
        client.set_priorities(name, tokens, [self.random.uniform(0.1, 9) for _ in tokens])
        if self.random.random() < 0.3:
            client.erase(name, tokens[:2])
        elif self.random.random() < 0.3:
            client.replace(name, {tokens[0]: self._example()})

    def _train(self, cursor):
        selection = replace(self._selections[cursor], cursor=cursor)
        with self.client.read(self.name, selection, batch_size=16) as reader:
            delivered = list(map(_numbers, islice(reader, self.random.randint(0, 150))))
            token = reader.token
            rest = list(map(_numbers, reader))
            if self._rests[cursor]:
                left = frozenset(
                    n for record in self.client.read(self.name) for n in _numbers(record)
                )
                self._history.resumptions.append(
                    Resumption(cursor, self._rests[cursor], delivered + rest, left)
                )
                self.driver.count("resumed orderings")
            reader.commit(token=token if rest else None)
        self._rests[cursor] = rest


def _numbers(item):
    records = item if isinstance(item, list) else [item]
    return tuple(int(record.features()["n"][0]) for record in records)
