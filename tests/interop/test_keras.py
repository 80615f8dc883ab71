"""exampled.keras under the real Keras, on the back end that $KERAS_BACKEND names."""

import os
import signal

import keras
import numpy as np
import pytest

import exampled
from exampled import FixedLen, Selection, VarLen
from exampled.keras import Checkpoint, Dataset

pytestmark = pytest.mark.filterwarnings("ignore", "error:Your input ran out of data")


class Crash(Exception):
    pass


def crash():
    raise Crash


class Watcher(keras.callbacks.Callback):
    """Counts the steps, and calls `fault` before the one with the number `fault_at`."""

    def __init__(self, fault_at, fault):
        super().__init__()
        self.steps, self.fault_at, self.fault = 0, fault_at, fault

    def on_train_batch_begin(self, batch, logs=None):
        if self.steps + 1 == self.fault_at:
            self.fault()

    def on_train_batch_end(self, batch, logs=None):
        self.steps += 1


@pytest.fixture(autouse=True)
def records(client):
    client.set_schema("c", {"x": FixedLen(float, [2]), "y": FixedLen(float), "v": VarLen(int)})
    client.append("c", [{"x": [n / 9, 1.0], "y": n / 3, "v": [1] * (n + 1)} for n in range(11)])


def make(cursor=None, **options):
    options = {"x": "x", "y": "y", "batch_size": 3, "shuffle": True} | options
    return Dataset(exampled.Client(), "c", Selection(cursor=cursor), **options)


def new_model(width=8, **options):
    keras.utils.set_random_seed(0)
    layers = [keras.layers.Dense(width), keras.layers.Dropout(0.5), keras.layers.Dense(1)]
    model = keras.Sequential([keras.Input([2]), *layers])
    model.compile("adam", "mse", metrics=["mae"], jit_compile=False, **options)
    return model


def fit(cursor, fault_at=None, fault=crash, every=1, model=None, **options):
    """Returns the weights, the number of steps taken, and the last epoch's loss."""
    model, data, watcher = model or new_model(), make(cursor), Watcher(fault_at, fault)
    decay = keras.callbacks.LearningRateScheduler(lambda _, rate: rate / 2)
    callbacks = [watcher, Checkpoint(data, every_n_steps=every), decay]
    options = {"epochs": 2, "validation_data": data} | options
    losses = model.fit(data, callbacks=callbacks, verbose=0, **options).history.get("loss", [None])
    return [each.tolist() for each in model.get_weights()], watcher.steps, losses[-1]


def test_fit_evaluate_and_predict_go_through_whole_epochs(client):
    model, seen = new_model(), []

    def transform(batch):
        seen.extend(np.rint(batch["y"] * 3).tolist())
        return batch["x"], batch["y"]

    data = make(x=None, y=None, transform=transform)
    history = model.fit(data, epochs=2, validation_data=make(), verbose=0).history
    first, second = seen[-22:-11], seen[-11:]
    assert sorted(first) == sorted(second) == list(range(11)) and first != second
    (whole,) = client.read_tensors("c")
    loss, _ = model.evaluate(whole["x"], whole["y"], verbose=0)
    assert history["val_loss"][-1] == pytest.approx(loss, rel=1e-4)
    predicted = model.predict(make(y=None, shuffle=False), verbose=0)
    assert predicted == pytest.approx(model.predict(whole["x"], verbose=0), abs=1e-5)


def test_named_inputs_of_varying_width_and_sample_weights_reach_the_model():
    inputs = {"a": keras.Input([2], name="a"), "b": keras.Input([None], name="b")}
    total = keras.layers.Dense(1)(inputs["a"]) + keras.ops.sum(inputs["b"], axis=1, keepdims=True)
    model = keras.Model(inputs, total)
    model.compile("adam", "mse")
    losses = [
        model.evaluate(make(x={"a": "x", "b": "v"}, sample_weight=weight), verbose=0)
        for weight in (None, "y")
    ]
    assert losses[0] < losses[1]


@pytest.mark.parametrize("options", [{}, {"steps_per_epoch": 3, "epochs": 3}])
def test_the_callback_gives_the_same_weights_after_a_crash_at_any_step(options):
    weights, steps, loss = fit("unbroken", **options)
    for step in range(2, steps + 1):
        with pytest.raises(Crash):
            fit(f"k{step}", step, **options)
        resumed_weights, resumed_steps, resumed_loss = fit(f"k{step}", **options)
        assert (resumed_weights, resumed_loss) == (weights, loss), step
        assert resumed_steps <= steps - step + 2
    assert fit("unbroken", **options) == (weights, 0, None)


def test_several_steps_in_an_execution_resume_exactly():
    def run(*arguments):
        return fit(*arguments, model=new_model(steps_per_execution=2), steps_per_epoch=5)[0]

    with pytest.raises(Crash):
        run("k", 2)
    assert run("k") == run("unbroken")


def test_a_finished_fit_goes_on_with_more_epochs(client):
    fit("k", epochs=1)
    assert Checkpoint(make("k")).epoch == 1
    assert fit("k")[:2] == (fit("unbroken")[0], 4)
    assert [(each.behind, each.consumed) for each in client.cursors("c")] == [(0, 22)] * 2


@pytest.mark.parametrize("step", [4, 6])
def test_sigterm_makes_the_callback_save_and_exit(step):
    with pytest.raises(SystemExit, match="143"):
        fit("k", step, lambda: os.kill(os.getpid(), signal.SIGTERM), every=None)
    assert fit("k")[:2] == (fit("unbroken")[0], 8 - step)


def test_records_that_arrive_in_one_run_are_in_each_epoch_of_the_next(client):
    fit("k", 2, lambda: client.append("c", [{"x": [0.0, 0.0], "y": 0.0}] * 7))
    assert fit("k", epochs=4)[1] == 12


def test_mistakes_say_what_to_do():
    fit("k", epochs=1)
    with pytest.raises(exampled.FailedPreconditionError, match="another model"):
        fit("k", model=new_model(width=9))
    with pytest.raises(exampled.InvalidArgumentError, match="sample_weight"):
        fit("other", class_weight={0: 2.0})
    with pytest.raises(exampled.InvalidArgumentError, match="another dataset"):
        new_model().fit(make(), callbacks=[Checkpoint(make("other"))], verbose=0)
