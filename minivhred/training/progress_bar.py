"""The line that shows how training is going."""

import sys

from tqdm import tqdm

from minivhred.training.trainer import Trainer


class ProgressBar:
    """Loss, KL, speed and time left, on standard error. A log file gets a line now and then."""

    def __init__(self, trainer: Trainer, name: str, *, show: bool) -> None:
        self.trainer = trainer
        self.bar = tqdm(
            desc=name,
            total=1.0,
            initial=trainer.done,
            bar_format="{desc} {percentage:3.0f}%|{bar:10}| {remaining} left{postfix}",
            mininterval=0.25 if sys.stderr.isatty() else 10,
            miniters=0,
            smoothing=0,
            disable=not show,
        )

    def update(self) -> None:
        progress = self.trainer.progress
        if progress.tokens:
            loss, kl = (progress.nll + progress.kl) / progress.tokens, progress.kl / progress.turns
        else:
            loss, kl = progress.history[-1]["train_loss"], progress.history[-1]["train_kl"]
        parts = [f"loss {loss:.3f}"]
        if self.trainer.model.latent:
            parts.append(f"KL {kl:.2f}")
        if progress.history:
            parts.append(f"valid {progress.history[-1]['valid_loss']:.3f}")
        parts.append(f"{progress.total_tokens / max(progress.seconds, 1e-3):,.0f} tokens/s")
        self.bar.set_postfix_str(", ".join(parts), refresh=False)
        self.bar.n = self.trainer.done
        self.bar.update(0)

    def close(self) -> None:
        self.bar.close()
