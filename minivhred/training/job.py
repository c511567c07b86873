"""`train`: a whole training, from a corpus to a run on disk."""

import logging
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from minivhred.backend import device_module
from minivhred.corpus import ReadOptions
from minivhred.errors import require
from minivhred.evaluation.latent import COLLAPSED
from minivhred.runs import Run, layout
from minivhred.runs.claim import claim, clear
from minivhred.training.checkpoints import Checkpoints
from minivhred.training.options import applicable
from minivhred.training.plan import Sources, plan_new, plan_resumed
from minivhred.training.progress_bar import ProgressBar
from minivhred.training.signals import Stopped, deferred_signals
from minivhred.training.trainer import DivergedError

SAVE_EVERY = 60.0  # seconds

log = logging.getLogger(__name__)


def train(
    corpus: str | Path,
    *,
    model: str,
    out: str | Path,
    valid: str | Path | None = None,
    init_from: str | Path | None = None,
    vectors: str | Path | None = None,
    read_options: ReadOptions | None = None,
    resume: bool = False,
    overwrite: bool = False,
    save_every: float = SAVE_EVERY,
    device: str = "cpu",
    progress: bool = True,
    **options: Any,
) -> Run:
    """Train a model, save it in the folder `out`, and return it with its best weights.

    The arguments are those of `minivhred train`, such as `minutes=10` or `batch_size=16`.
    """
    require(
        {
            "--save-every must be a number of seconds, from 0 up": save_every >= 0,
            "Give --resume or --overwrite, and not both": not (resume and overwrite),
        }
    )
    device_module(device)
    path, given = Path(out), applicable({"model": model, **options})
    sources = Sources(corpus, valid, init_from, vectors, read_options or ReadOptions())
    with claim(path, resume=resume, overwrite=overwrite):
        saved = resume and any((path / name).exists() for name in (layout.LATEST, layout.BEST))
        if resume and not saved:
            if (path / layout.SETTINGS).exists():
                layout.read_description(path)  # never clear a newer run, or another program's file
            log.warning(f"Nothing was saved in {path} yet, so training starts over.")
        plan = (
            plan_resumed(path, sources, given, device)
            if saved
            else plan_new(sources, given, device)
        )
        checkpoints = Checkpoints(path, plan.trainer)
        if saved:
            checkpoints.restore()
            log.info(
                f"Resuming at step {plan.trainer.progress.step:,}, {plan.trainer.done:.0%} done."
            )
        with deferred_signals() as signals:
            if not saved:
                clear(path)
                layout.write_description(path, plan.settings, plan.vocabulary, plan.held_out)
                checkpoints.save_latest()
            _run_steps(checkpoints, model, save_every, signals, progress)
            checkpoints.save_latest()
            checkpoints.save_curves(model)
        if plan.trainer.done < 1:
            log.warning(
                f"Saved {path} at step {plan.trainer.progress.step:,}. Continue with --resume."
            )
            raise Stopped(signals[0])
    _warn_of_collapse(checkpoints)
    return Run.open(path, device)


def _run_steps(
    checkpoints: Checkpoints, name: str, save_every: float, signals: list[int], show: bool
) -> None:
    """Step until the end or a signal."""
    last_save = time.monotonic()
    with closing(ProgressBar(checkpoints.trainer, name, show=show)) as bar:
        try:
            for validated in checkpoints.trainer.steps():
                if validated:
                    checkpoints.save_if_best()
                bar.update()
                if signals:
                    return
                if time.monotonic() - last_save >= save_every:
                    checkpoints.save_latest()
                    last_save = time.monotonic()
        except DivergedError as error:
            raise DivergedError(f"{error} {checkpoints.path} keeps the last good save.") from None


def _warn_of_collapse(checkpoints: Checkpoints) -> None:
    trainer = checkpoints.trainer
    kl = trainer.progress.history[-1]["valid_kl"]
    if trainer.model.latent and kl < COLLAPSED:
        log.warning(
            f"The posterior has collapsed: with {kl:.3f} nats of KL a turn, z tells the decoder "
            "almost nothing. The remedies are --init-from an HRED run, --free-nats, --anneal, "
            "--word-drop and --bag-of-words."
        )
