"""A trainer that reads a collection over and over, and commits whenever it gets SIGINT.

    interruptible_trainer.py SOCKET COLLECTION

It prints "connected". Then, for each line on its input, it opens its cursor and prints "reading".
After SIGINT it prints the fields of a TrainerRun, commits, and prints "committed".
"""

import os
import signal
import sys

from exampled import FOREVER, Client, Selection


def say(*words):
    os.write(1, f"{' '.join(map(str, words))}\n".encode())


def train(reader):
    state, records = int(reader.cursor_state or 0), [next(reader)]
    try:
        say("reading")
        # A Python loop could be interrupted between getting a record and keeping it. This cannot.
        records.extend(reader)
    except KeyboardInterrupt:
        say(state, len(records), *(records[index].features()["n"][0] for index in (0, -1)))
        reader.commit(str(state + len(records)).encode())
        say("committed")


# A shell starts background jobs with SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
client = Client(sys.argv[1], retry_for=100)
say("connected")
for _ in sys.stdin:
    with client.read(sys.argv[2], Selection(cursor="model", epochs=FOREVER)) as opened:
        train(opened)
