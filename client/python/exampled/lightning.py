"""A Lightning callback that keeps the checkpoint in a loader's cursor."""

import io
import math
import signal
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.utilities.exceptions import SIGTERMException

from ._errors import FailedPreconditionError, InvalidArgumentError
from ._training.checkpoints import TERMINATED, SaveSchedule, random_state, set_random_state
from ._training.torch_loader import DataLoader
from ._training.torch_ranks import find_ranks

__all__ = ["Checkpoint"]

_RANDOM_STATES = "exampled_random_states"


class Checkpoint(Callback):
    """Commits Lightning's checkpoint, the random state and the loader's position together.

    `Trainer.fit` goes on from the last commit, unless it is given a `ckpt_path`. The callback also
    commits when training ends. After SIGTERM it commits and exits with status 143.
    """

    def __init__(
        self,
        loader: DataLoader,
        *,
        every_n_steps: int | None = None,
        every_n_seconds: float | None = 60,
    ) -> None:
        """`loader` is the training loader, and needs a cursor. Steps are the optimizer's."""
        if not isinstance(loader, DataLoader) or not loader._loader.epochs.selection.cursor:
            raise InvalidArgumentError(
                "Checkpoint needs an exampled.torch.DataLoader with Selection(cursor=NAME)"
            )
        self._loader = loader
        self._schedule = SaveSchedule(every_n_steps, every_n_seconds)
        self._users_handler: Any = None
        self._random_states: list[dict[str, Any]] = []
        self._epoch_finished = self._unsaved = self._warned = False
        # The number of batches between validations, while a short epoch has replaced it.
        self._usual_interval: list[float] = []

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        self._users_handler = signal.getsignal(signal.SIGTERM)
        self._random_states, self._unsaved = [], False
        state = self._loader.cursor_state if stage == "fit" else None
        if state is None:
            return
        try:
            checkpoint = torch.load(io.BytesIO(state), map_location="cpu", weights_only=False)
            checkpoint[_RANDOM_STATES]
        except Exception as cause:
            raise FailedPreconditionError(
                "the cursor's state is not from exampled.lightning.Checkpoint; use another cursor"
            ) from cause
        # Lightning has chosen its checkpoint's path before any callback runs. Without one, it
        # restores whatever it finds here.
        trainer._checkpoint_connector._loaded_checkpoint = checkpoint

    def on_load_checkpoint(
        self, trainer: Trainer, module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        self._random_states = checkpoint.get(_RANDOM_STATES, [])

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if all(each is not self._loader for each in trainer.fit_loop._combined_loader.flattened):
            raise InvalidArgumentError(
                "Checkpoint was given another loader than the training one; make the loader once, "
                "and return that from train_dataloader()"
            )
        self._loader._loader.pass_over_empty_rest()
        if trainer.global_rank < len(self._random_states):
            set_random_state(self._random_states[trainer.global_rank])
        # Lightning's own handler would exit at a point where nothing can be saved.
        self._schedule.start(trainer.global_step, self._users_handler)

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        if self._unsaved:
            self._save_if_due(trainer, undo=("ready",))

    def on_train_batch_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        # Lightning would skip the validation and the schedulers after a short epoch.
        progress = trainer.fit_loop.epoch_loop.batch_progress
        alone = len(trainer.fit_loop._combined_loader.flattened) == 1
        if (
            alone
            and self._at_epoch_start()
            and progress.current.ready < trainer.num_training_batches
        ):
            progress.is_last_batch = True
            self._usual_interval, trainer.val_check_batch = [trainer.val_check_batch], math.inf

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        loop = trainer.fit_loop.epoch_loop
        self._epoch_finished = loop._num_ready_batches_reached() or self._at_epoch_start()
        # A checkpoint has no gradients, so none can be made while they are being added up.
        self._unsaved = self._epoch_finished or not loop._should_accumulate()
        # After an epoch's last batch, a checkpoint would make a resumed run skip the validation.
        if self._unsaved and not self._epoch_finished:
            self._save_if_due(trainer)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self._usual_interval:
            trainer.val_check_batch = self._usual_interval.pop()
        # Lightning would not step ReduceLROnPlateau after an epoch that it has resumed.
        trainer.fit_loop._restarting = False
        whole = trainer.limit_train_batches == 1 and isinstance(trainer.limit_train_batches, float)
        if whole and self._epoch_finished and not (self._at_epoch_start() or self._warned):
            self._warned = True
            self._loader._loader.epochs.endpoint.notify(
                "Lightning has cut an epoch short, because records have arrived since it asked for "
                "the length; give the Trainer reload_dataloaders_every_n_epochs=1"
            )

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self._unsaved:
            self._save(trainer, undo=() if self._epoch_finished else ("processed", "completed"))
        self._schedule.stop()

    def on_exception(self, trainer: Trainer, module: LightningModule, error: BaseException) -> None:
        self._schedule.stop()

    def _at_epoch_start(self) -> bool:
        return self._loader._loader.position.batch == 0

    def _save_if_due(self, trainer: Trainer, undo: tuple[str, ...] = ()) -> None:
        mine = [self._schedule.is_due(trainer.global_step), self._schedule.terminated]
        flags = torch.tensor(mine, dtype=torch.int, device=trainer.strategy.root_device)
        due, terminated = trainer.strategy.reduce(flags, reduce_op="sum").tolist()
        if due or terminated:
            self._save(trainer, undo)
        if terminated:
            raise SIGTERMException(TERMINATED)

    def _save(self, trainer: Trainer, undo: tuple[str, ...]) -> None:
        """`undo` names the stages of this epoch that Lightning has counted too soon."""
        if self._epoch_finished:
            # A resumed run would otherwise take the next epoch for finished too.
            trainer.fit_loop.epoch_loop.batch_progress.reset_on_run()
            self._loader.sampler.set_epoch(trainer.current_epoch)
        checkpoint = trainer._checkpoint_connector.dump_checkpoint(weights_only=False)
        for counts in checkpoint["loops"]["fit_loop"]["epoch_progress"].values():
            counts.update({stage: counts[stage] - 1 for stage in undo})
        checkpoint[_RANDOM_STATES] = find_ranks().gather(random_state())
        if trainer.is_global_zero:
            file = io.BytesIO()
            torch.save(checkpoint, file)
            self._loader.commit(file.getvalue())
        self._schedule.note_save(trainer.global_step)
        self._unsaved = False
