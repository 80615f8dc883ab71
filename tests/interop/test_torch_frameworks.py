"""The PyTorch loaders under the real Lightning, Accelerate and torchdata."""

import os
import signal
from itertools import islice

import lightning
import pytest
import torch
from accelerate import Accelerator
from torchdata.stateful_dataloader import StatefulDataLoader

import exampled
from exampled import FixedLen, Selection
from exampled.lightning import Checkpoint
from exampled.torch import DataLoader, Dataset

pytestmark = pytest.mark.filterwarnings("ignore")

SCHEMA = {"n": FixedLen(int)}


def make(cursor=None, **options):
    options = {"batch_size": 3, "shuffle": True, "schema": SCHEMA} | options
    return DataLoader(exampled.Client(), "c", Selection(cursor=cursor), **options)


def released(**selection):
    return Dataset(exampled.Client(), "c", Selection(**selection), schema=SCHEMA, batch_size=3)


def take(batches, count=None):
    return [n for batch in islice(batches, count) for n in batch["n"].tolist()]


class Crash(Exception):
    pass


def crash():
    raise Crash


class Model(lightning.LightningModule):
    """Calls `fault` in its step number `fault_at`, and `after_step` after each."""

    def __init__(self, fault_at=None, fault=crash, after_step=lambda: None):
        super().__init__()
        torch.manual_seed(0)
        self.layers = torch.nn.Sequential(torch.nn.Linear(1, 8), torch.nn.Dropout())
        self.seen, self.validated, self.steps = [], [], 0
        self.fault_at, self.fault, self.after_step = fault_at, fault, after_step

    def training_step(self, batch):
        self.steps += 1
        if self.steps == self.fault_at:
            self.fault()
        self.seen += batch["n"].tolist()
        return self.layers(batch["n"].float()[:, None]).square().mean()

    def on_train_batch_end(self, *_):
        self.after_step()

    def validation_step(self, batch):
        self.validated += [] if self.trainer.sanity_checking else batch["n"].tolist()

    def predict_step(self, batch):
        return batch

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters())
        return [optimizer], [torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)]

    def weights(self):
        return [each.tolist() for each in self.parameters()]


def trainer(**options):
    quiet = dict(logger=False, enable_progress_bar=False, enable_model_summary=False)
    return lightning.Trainer(**{"max_epochs": 3, "enable_checkpointing": False} | quiet | options)


def fit(model, cursor, every=1, **options):
    loader = make(cursor)
    callbacks = [Checkpoint(loader, every_n_steps=every)]
    trainer(callbacks=callbacks, **options).fit(model, loader, make(shuffle=False))
    return model


def test_lightning_trains_validates_and_predicts_on_whole_epochs(fill):
    fill(0, 10)
    model, plain = Model(), make()
    trainer().fit(model, make(num_workers=1), make(shuffle=False))
    assert model.seen == take(plain) + take(plain) + take(plain)
    assert model.validated == [*range(10)] * 3
    assert take(trainer().predict(model, make(shuffle=False))) == list(range(10))


def test_lightning_takes_in_new_records_if_it_reloads(fill):
    fill(0, 6)
    model = Model(1, lambda: fill(6, 12))
    trainer(max_epochs=2, reload_dataloaders_every_n_epochs=1).fit(model, make())
    assert sorted(model.seen[6:]) == list(range(12))


@pytest.mark.parametrize("every", [{}, {"every_n_train_steps": 1}])
def test_each_of_lightnings_own_checkpoints_resumes_exactly(fill, tmp_path, every):
    fill(0, 8)
    saver = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path, "{step}", save_top_k=-1, **every)
    unbroken = Model()
    trainer(callbacks=[saver], enable_checkpointing=True).fit(unbroken, make())
    for path in tmp_path.iterdir():
        epochs, batches = divmod(int(path.stem.removeprefix("step=")), 3)
        model = Model()
        trainer().fit(model, make(), ckpt_path=path)
        assert model.seen == unbroken.seen[8 * epochs + 3 * batches :], path


@pytest.mark.parametrize(
    "options", [{}, {"accumulate_grad_batches": 2}, {"limit_train_batches": 3}, {"max_steps": 10}]
)
def test_the_callback_gives_the_same_weights_after_a_crash_at_any_step(fill, options):
    fill(0, 14)
    unbroken = fit(Model(), "unbroken", **options)
    for step in range(1, unbroken.steps + 1):
        with pytest.raises(Crash):
            fit(Model(step), f"k{step}", **options)
        resumed = fit(Model(), f"k{step}", **options)
        assert resumed.weights() == unbroken.weights(), step
        assert resumed.steps <= unbroken.steps - step + 4
    again = fit(Model(), "unbroken", **options)
    assert (again.steps, again.weights()) == (0, unbroken.weights())


def test_a_finished_fit_goes_on_with_more_epochs_or_steps(fill):
    fill(0, 8)
    parts = [fit(Model(), "k", **end) for end in ({"max_epochs": 1}, {"max_steps": 5}, {})]
    unbroken = fit(Model(), "unbroken")
    assert sum((part.seen for part in parts), []) == unbroken.seen
    assert parts[-1].weights() == unbroken.weights()


@pytest.mark.parametrize("step, saved_after", [(2, 2), (3, 3)])
def test_sigterm_makes_the_callback_save_and_exit(fill, step, saved_after):
    fill(0, 8)
    with pytest.raises(SystemExit, match="143"):
        fit(Model(step, lambda: os.kill(os.getpid(), signal.SIGTERM)), "k", every=None)
    resumed = fit(Model(), "k")
    assert (resumed.steps, resumed.weights()) == (9 - saved_after, fit(Model(), "other").weights())
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_the_callback_saves_when_another_one_stops_the_run_in_an_epoch(fill):
    fill(0, 14)
    first = Model(after_step=lambda: setattr(first.trainer, "should_stop", first.steps == 7))
    fit(first, "k", every=None)
    second = fit(Model(), "k")
    assert (second.steps, second.weights()) == (8, fit(Model(), "unbroken").weights())


def test_the_callback_saves_between_epochs_of_one_batch(fill):
    fill(0, 2)
    with pytest.raises(Crash):
        fit(Model(3), "k")
    resumed = fit(Model(), "k")
    assert (resumed.steps, resumed.weights()) == (1, fit(Model(), "unbroken").weights())


class Watched(Model):
    """Has a validation metric that never improves."""

    def validation_step(self, batch):
        super().validation_step(batch)
        self.log("flat", 1.0, batch_size=1)

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters())
        scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=0)
        return {"optimizer": optimizer, "lr_scheduler": scheduler, "monitor": "flat"}


def test_a_resumed_epoch_steps_a_plateau_scheduler(fill):
    fill(0, 8)
    with pytest.raises(Crash):
        fit(Watched(5), "k")
    assert fit(Watched(), "k").weights() == fit(Watched(), "unbroken").weights()


@pytest.mark.parametrize("left", [4, 0])
def test_an_epoch_that_has_lost_records_is_still_validated(daemon, fill, left):
    fill(0, 30)
    with pytest.raises(Crash):
        fit(Watched(3), "k")
    daemon.ctl("erase", "c", "--where", f"n >= {3 * left}", "--yes")
    fill(30, 33)
    model = fit(Watched(), "k")
    assert model.validated == [*range(3 * left), 30, 31, 32] * 3


def test_the_callback_warns_when_lightning_leaves_new_records_out(fill, caplog):
    fill(0, 6)
    fit(Model(1, lambda: fill(6, 12)), "k")
    assert sum("reload_dataloaders" in message for message in caplog.messages) == 1


def test_the_callback_refuses_another_loader_and_another_state(fill):
    fill(0, 8)
    with pytest.raises(exampled.InvalidArgumentError, match="another loader"):
        trainer(callbacks=[Checkpoint(make("k"))]).fit(Model(), make())
    make("k").commit(b"something else")
    with pytest.raises(exampled.FailedPreconditionError, match="another cursor"):
        fit(Model(), "k")


def test_a_datasets_commit_under_lightning_counts_only_what_was_trained_on(fill):
    fill(0, 14)
    seen = []
    for end in ({"max_steps": 2}, {"max_epochs": 1}, {"max_epochs": 2}):
        data = released(cursor="k", shuffle=1, replay=True)
        model = Model(after_step=data.commit)
        trainer(**end).fit(model, data.loader())
        seen += model.seen
    assert [sorted(seen[n : n + 14]) for n in range(0, len(seen), 14)] == [[*range(14)]] * 3


@pytest.mark.parametrize("endless", [False, True])
def test_a_datasets_commit_is_refused_where_lightning_takes_a_batch_ahead(fill, endless):
    fill(0, 14)
    data = released(cursor="k", epochs=exampled.FOREVER if endless else None)
    with pytest.raises(exampled.FailedPreconditionError, match="has not trained on"):
        trainer().fit(Model(after_step=data.commit), data.loader() if endless else data)


def test_a_datasets_loader_resumes_from_lightnings_checkpoint(fill, tmp_path):
    fill(0, 14)
    saver = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path, "saved", every_n_train_steps=2)
    first, second = Model(3), Model()
    with pytest.raises(Crash):
        trainer(callbacks=[saver], enable_checkpointing=True).fit(
            first, released(shuffle=1).loader()
        )
    trainer().fit(second, released(shuffle=1).loader(), ckpt_path=tmp_path / "saved.ckpt")
    assert first.seen + second.seen == take(released(shuffle=1))


def test_accelerate_saves_the_position_and_knows_an_epochs_end(fill, tmp_path):
    fill(0, 14)
    first, second = (Accelerator(gradient_accumulation_steps=2) for _ in range(2))
    loader, plain, syncs = first.prepare(make()), make(), []
    for _ in loader:
        with first.accumulate():
            syncs.append(first.sync_gradients)
    assert syncs == [False, True, False, True, True]
    seen = take(loader, 2)
    first.save_state(tmp_path)
    resumed = second.prepare(make())
    second.load_state(tmp_path)
    assert seen + take(resumed) == [take(plain), take(plain)][1]
    with pytest.raises(exampled.FailedPreconditionError, match="skip_first_batches"):
        take(second.skip_first_batches(resumed, 2))


def test_accelerate_takes_no_batch_ahead_of_a_dataset(fill):
    fill(0, 14)
    data = released(cursor="k")
    seen = take(Accelerator().prepare(data.loader()), 2)
    data.commit()
    assert seen + take(released(cursor="k")) == list(range(14))


@pytest.mark.parametrize("stop", [0, 2, 5, None])
def test_torchdata_resumes_the_loader(fill, stop):
    fill(0, 14)
    first, second = (StatefulDataLoader(make(), batch_size=None) for _ in range(2))
    seen, plain = take(first, stop), make()
    second.load_state_dict(first.state_dict())
    assert seen + take(second) == take(plain) + (take(plain) if stop in (5, None) else [])
