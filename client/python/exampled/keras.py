"""Data for Keras 3, and a callback that keeps the checkpoint in its cursor."""

import pickle
import signal
import warnings
from contextlib import ExitStack
from typing import Any

import keras

from ._errors import FailedPreconditionError, InvalidArgumentError
from ._training.checkpoints import TERMINATED, SaveSchedule, random_state, set_random_state
from ._training.keras_dataset import Dataset, TrainingFeed

__all__ = ["Checkpoint", "Dataset"]

_MARK = b"exampled.keras 1\n"


class Checkpoint(keras.callbacks.Callback):
    """Commits the weights, the optimizer, the random state and the data's position together.

    `fit` goes on from the last commit. The callback also commits when training ends. After SIGTERM
    it commits and exits with status 143.
    """

    def __init__(
        self, data: Dataset, *, every_n_steps: int | None = None, every_n_seconds: float | None = 60
    ) -> None:
        """`data` is the training data, and needs a cursor."""
        if not isinstance(data, Dataset) or not data._loader.epochs.selection.cursor:
            raise InvalidArgumentError(
                "Checkpoint needs an exampled.keras.Dataset with Selection(cursor=NAME)"
            )
        super().__init__()
        self._data = data
        self._schedule = SaveSchedule(every_n_steps, every_n_seconds)
        self._cleanup = ExitStack()

    @property
    def epoch(self) -> int:
        """How many epochs the last commit had finished."""
        return int((self._load() or {"progress": [0]})["progress"][0])

    def on_train_begin(self, logs: Any = None) -> None:
        self._cleanup.close()  # Keras does not tell a callback that `fit` has failed.
        saved = self._saved = self._load()
        self._epoch, self._step, self._total_steps = saved["progress"] if saved else (0, 0, 0)
        self._unsaved = False
        if saved:
            # On TensorFlow, Keras would make some of the variables only in the first step.
            self.model._symbolic_build(data_batch=self._data._transform(self._data._sample()))
            self._restore(saved)
            set_random_state(saved["random"])
            self.model._initial_epoch = self._epoch
        # Keras takes its steps in whole executions, even past `steps_per_epoch`.
        rest, at_once = max(self.params["steps"] - self._step, 1), self.model.steps_per_execution
        limit = rest + -rest % at_once if self._step else None
        self._feed = self._data._feed = TrainingFeed(self._data._loader.cursor().position, limit)
        self._schedule.start(self._total_steps, signal.getsignal(signal.SIGTERM))
        self._cleanup.callback(self._schedule.stop)
        if self._step:  # The epoch that is resumed is short.
            self._cleanup.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", "Your input ran out of data")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        # On PyTorch, a batch is transformed before its step begins.
        self._epoch, self._random_at_epoch_begin = epoch, random_state()

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        # The start of the resumed epoch has reset the metrics, and may have run a learning-rate
        # schedule a second time.
        if self._saved and self._saved["within_epoch"]:
            self._restore(self._saved)
        self._saved, self._first_batch = None, batch
        if batch == 0 and self._unsaved:
            self._save_if_due(self._random_at_epoch_begin)
        # Keras would find the end of a short epoch itself, but TensorFlow has by then begun the
        # step, and used up its random numbers.
        if batch != 0 and self._epoch_is_over():
            raise StopIteration

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        feed, steps = self._feed, batch + 1 - self._first_batch
        before = feed.position
        feed.advance(steps)
        if feed.position is before:
            raise InvalidArgumentError("Checkpoint was given another dataset than the training one")
        self._step += steps
        self._total_steps += steps
        self._unsaved = True
        # After an epoch's last batch, a checkpoint would make a resumed run skip the validation.
        if not self._epoch_is_over():
            self._save_if_due()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._epoch, self._step = epoch + 1, 0
        self._feed.end_epoch()

    def on_train_end(self, logs: Any = None) -> None:
        if self._unsaved:
            self._save(random_state(), within_epoch=False)
        self._finish()

    def _save_if_due(self, random: dict[str, Any] | None = None) -> None:
        terminated = self._schedule.terminated
        if terminated or self._schedule.is_due(self._total_steps):
            self._save(random or random_state(), within_epoch=True)
        if terminated:
            self._finish()
            raise SystemExit(TERMINATED)

    def _epoch_is_over(self) -> bool:
        at_end = self._feed.position.batch == 0 and not self._feed.endless
        return bool(at_end or self._step >= self.params["steps"])

    def _finish(self) -> None:
        self._data._feed = self.model._initial_epoch = None
        self._cleanup.close()

    def _variables(self) -> list[list[Any]]:
        """Returns the model's variables, with its layers' random states, and the optimizer's."""
        model = self.model
        return [model.variables, model.optimizer.variables, model.metrics_variables]

    def _save(self, random: dict[str, Any], *, within_epoch: bool) -> None:
        variables = [[*map(keras.ops.convert_to_numpy, group)] for group in self._variables()]
        saved = {
            "progress": (self._epoch, self._step, self._total_steps),
            "variables": variables,
            "random": random,
            "within_epoch": within_epoch,
        }
        self._data._loader.commit(self._feed.position, _MARK + pickle.dumps(saved))
        self._data._loader.load(self._feed.position)
        self._schedule.note_save(self._total_steps)

    def _load(self) -> dict[str, Any] | None:
        state = self._data._loader.cursor().state
        if state is not None and not state.startswith(_MARK):
            raise FailedPreconditionError(
                "the cursor's state is not from exampled.keras.Checkpoint; use another cursor"
            )
        return None if state is None else dict(pickle.loads(memoryview(state)[len(_MARK) :]))

    def _restore(self, saved: dict[str, Any]) -> None:
        for name, variables, values in zip(
            ("model", "optimizer", "metrics"), self._variables(), saved["variables"]
        ):
            if [tuple(each.shape) for each in variables] == [each.shape for each in values]:
                for variable, value in zip(variables, values):
                    variable.assign(value)
            elif name != "metrics":  # Other metrics only start afresh.
                raise FailedPreconditionError(
                    f"the cursor's checkpoint is of another {name}; use another cursor"
                )
