"""Times `d2fab --device gpu` beside PyTorch and jitted JAX on the same card, and checks that all
three get the same numbers.

cargo build --release --features gpu && python benches/gpu_baseline.py [PROFILE ...]

It needs numpy, GNU time, and torch and jax built for the card.
"""

import argparse
import csv
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax_model
import numpy as np
import torch
from baseline import HERE, read_test_set
from timing import command, write_noise
from torch import Tensor
from torch_model import Model

# Runs the batch with this number, and gives an array that is ready when the device has finished.
Step = Callable[[int], Any]


@dataclass
class Job:
    """One profile, made thin and sampled once a pixel as the baselines are."""

    profile: Path
    data: Path
    scratch: Path
    options: argparse.Namespace

    def arguments(self, action: str, out: Path, *keys: str) -> list[str]:
        shared = [
            *("fabrication=", "material=", "tolerance=", "optics.samples_per_pixel=1"),
            *(f"data.source={self.data}", f"data.train_images={self.options.images}"),
            *(f"data.test_images={self.options.images}", f"tolerance.images={self.options.images}"),
            *("train.validation_images=0", "tolerance.sensitivity=false"),
            *("tolerance.errors.lateral=0.5 lambda", "tolerance.errors.axial=0.4 lambda"),
        ]
        start = [str(self.options.binary), action, str(self.profile), "--device", "gpu"]
        settings = [part for key in (*shared, *keys) for part in ("--set", key)]
        return [*start, "--out", str(out), "--keep-design", *settings]

    def folder(self, design: Path | None = None) -> Path:
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        if design:
            (out / "design.npz").write_bytes(design.read_bytes())
        return out


def marginal(run: Callable[[int], float], extra: int) -> tuple[float, float]:
    """The seconds for each further unit of work, and for a whole command of one unit."""
    run(1)  # Fills the driver's cache of kernels, which would otherwise flatter the difference.
    short, long = run(1), run(1 + extra)
    if long < 1.2 * short:
        raise SystemExit("start-up hides d2fab's work; raise --epochs, --trials or --images")
    return (long - short) / extra, short


def finish(result: Any) -> None:
    if isinstance(result, Tensor):
        result.detach().flatten()[0].item()
    else:
        result.block_until_ready()


def steps_a_second(step: Step, seconds: float) -> float:
    """The device is waited for only at the end of each run, so that the host can work ahead."""
    finish(step(0))
    count = 1
    while True:
        started = time.perf_counter()
        for number in range(count - 1):
            step(number)
        finish(step(count - 1))
        elapsed = time.perf_counter() - started
        if elapsed >= seconds / 2:
            return count / elapsed
        count *= 2


class Baselines:
    """PyTorch and JAX, each with the images already on the card."""

    def __init__(self, job: Job) -> None:
        self.images, self.labels = (part[: job.options.images] for part in read_test_set(job.data))
        self.seconds: float = job.options.seconds

    def batches(self, size: int) -> tuple[list[tuple[Tensor, Tensor]], list[tuple[Any, Any]]]:
        size = min(size, len(self.images))
        starts = range(0, len(self.images) - size + 1, size)
        pairs = [(self.images[at : at + size], self.labels[at : at + size]) for at in starts]
        copies = [
            (jax.device_put(images.cpu().numpy()), jax.device_put(labels.cpu().numpy()))
            for images, labels in pairs
        ]
        return pairs, copies

    def rates(self, size: int, by_torch: Step, by_jax: Step) -> dict[str, float]:
        size = min(size, len(self.images))
        rates = {"PyTorch": size * steps_a_second(by_torch, self.seconds)}
        torch.cuda.empty_cache()
        return rates | {"JAX": size * steps_a_second(by_jax, self.seconds)}

    def training(self, model: Model, size: int) -> dict[str, float]:
        """Images a second."""
        (pairs, copies), learn = self.batches(size), jax_model.learner(model)
        optimiser = torch.optim.Adam(model.parameters(), 1e-3, fused=True)

        def by_torch(number: int) -> Tensor:
            images, labels = pairs[number % len(pairs)]
            shares = model(images)
            scores = 10 * shares / shares.max(1, keepdim=True).values
            loss = torch.nn.functional.cross_entropy(scores, labels)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            return loss

        return self.rates(size, by_torch, lambda number: learn(*copies[number % len(copies)]))

    def inference(self, model: Model, size: int) -> dict[str, float]:
        """Images a second."""
        (pairs, copies), read = self.batches(size), jax_model.reader(model)
        with torch.inference_mode():
            return self.rates(
                size,
                lambda number: model(pairs[number % len(pairs)][0]),
                lambda number: read(copies[number % len(copies)][0]),
            )

    def differences(self, model: Model, ours: np.ndarray) -> dict[str, float]:
        images = self.images[: len(ours)]
        with torch.inference_mode():
            theirs = {
                "PyTorch": model(images).cpu().numpy(),
                "JAX": np.asarray(jax_model.reader(model)(jax.device_put(images.cpu().numpy()))),
            }
        return {
            name: float(np.linalg.norm(ours - powers) / np.linalg.norm(powers))
            for name, powers in theirs.items()
        }


def load(design: Path) -> Model:
    model = Model(design)
    model.to(torch.get_default_device())
    return model


def copy_bandwidth(seconds: float) -> float:
    """Bytes read and written each second by a plain copy: what no hop can beat."""
    source, target = torch.ones(1 << 26), torch.empty(1 << 26)
    return 2 * source.nbytes * steps_a_second(lambda _: target.copy_(source), seconds / 4)


def listed(figures: dict[str, float], form: str) -> str:
    return ", ".join(f"{name} {figure:{form}}" for name, figure in figures.items())


def time_training(job: Job, baselines: Baselines, batch: int, bandwidth: float) -> Path:
    """Prints the figures for one batch size, and gives a trained design."""
    folders: list[Path] = []

    def train(epochs: int) -> float:
        folders.append(job.folder())
        keys = (f"train.epochs={epochs}", f"train.batch={batch}")
        return command(job.arguments("train", folders[-1], *keys))[0]

    epoch, whole = marginal(train, job.options.epochs)
    design, rate = folders[-1] / "design.npz", job.options.images / epoch
    model = load(design)
    theirs = baselines.training(model, batch)
    # There and back, each hop's two passes read and write rows of twice the aperture's width.
    traffic = 2 * len(model.kernels) * 4 * model.pixels * 2 * model.pixels * 8
    print(
        f"  training in batches of {batch}, images/s: d2fab {rate:.0f}, {listed(theirs, '.0f')}:"
        f" {rate / max(theirs.values()):.2f}x; about {rate * traffic / bandwidth:.1%} of the"
        f" bandwidth limit; a whole command of one epoch takes {whole:.1f} s"
    )
    return design


def time_trials(job: Job, baselines: Baselines, design: Path) -> None:
    def study(trials: int) -> float:
        keys = f"tolerance.trials={trials + 1}"
        return command(job.arguments("tolerance", job.folder(design), keys))[0]

    trial, whole = marginal(study, job.options.trials)
    out, model = job.folder(design), load(design)
    arguments = job.arguments("tolerance", out, "tolerance.trials=2")
    command(arguments)
    command([*arguments, "--replay", "0"])
    first = next(csv.DictReader((out / "tolerance/trials.csv").read_text().splitlines()))
    layers = range(1, len(model.gaps))
    model.displace(np.array([[float(first[f"layer{n}_{a}_m"]) for a in "xyz"] for n in layers]))

    rates = [baselines.inference(model, size) for size in job.options.inference_batches]
    theirs = {name: job.options.images / max(rate[name] for rate in rates) for name in rates[0]}
    print(
        f"  a trial of {job.options.images} images, s: d2fab {trial:.3g}, {listed(theirs, '.3g')}:"
        f" {min(theirs.values()) / trial:.2f}x; a whole command of two trials takes {whole:.1f} s"
    )
    ours = np.load(out / "tolerance/trial-0/detectors.npy")[:96]
    differences = baselines.differences(model, ours)
    print(f"  detector powers of a displaced build differ by: {listed(differences, '.2%')}")
    if not all(difference <= 0.01 for difference in differences.values()):
        raise SystemExit("the three do not compute the same numbers")


def name_devices(options: argparse.Namespace) -> None:
    """Prints where each of the three computes, and stops unless that is a card."""
    check = [str(options.binary), "check", str(HERE / "reference.toml"), "--device", "gpu"]
    small = ["--set", "optics.pixels=120", "--set", "data.source=mnist-sample"]
    notes = subprocess.run(check + small, capture_output=True, text=True, check=False).stderr
    ours = next((line[5:] for line in notes.splitlines() if line.startswith("GPU: ")), None)
    if ours is None:
        raise SystemExit(notes)
    on_card = torch.cuda.is_available()
    theirs = torch.cuda.get_device_name() if on_card else "cpu"
    print(f"d2fab: {ours}; PyTorch {torch.__version__}: {theirs};", end=" ")
    print(f"JAX {jax.__version__}: {jax.devices()[0].device_kind}")
    if not on_card or jax.default_backend() == "cpu" or "in software" in ours:
        if not options.without_card:
            raise SystemExit("all three must run on the card; --without-card only tries the script")
        print("Not all on a card: these figures say nothing about a GPU.")
    torch.set_default_device("cuda" if on_card else "cpu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [HERE / "reference.toml", HERE.parent / "profiles/mdunet-11.toml"]
    parser.add_argument("profiles", nargs="*", type=Path, default=usual)
    parser.add_argument("--data", type=Path, help="MNIST's four .gz files; else random images")
    parser.add_argument("--binary", type=Path, default=HERE.parent / "target/release/d2fab")
    parser.add_argument("--images", type=int, default=10_000, help="in an epoch and in a trial")
    parser.add_argument("--epochs", type=int, default=10, help="for each d2fab figure")
    parser.add_argument("--trials", type=int, default=200, help="for each d2fab figure")
    parser.add_argument("--seconds", type=float, default=4.0, help="for each baseline figure")
    parser.add_argument("--batches", type=int, nargs="+", default=[32, 256], help="for training")
    parser.add_argument("--inference-batches", type=int, nargs="+", default=[16, 64, 256, 1000])
    parser.add_argument("--without-card", action="store_true", help="only to try the script")
    options = parser.parse_args()
    if not 0 < options.images <= 10_000:
        parser.error("--images: the test set has from 1 to 10,000")
    # JAX would otherwise take most of the card's memory from the other two.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    name_devices(options)
    bandwidth = copy_bandwidth(options.seconds)
    print(f"A copy moves {bandwidth / 1e9:.0f} GB/s.")
    with tempfile.TemporaryDirectory() as scratch:
        data = options.data.resolve() if options.data else write_noise(Path(scratch))
        for profile in options.profiles:
            print(profile.stem)
            job = Job(profile, data, Path(scratch), options)
            baselines = Baselines(job)
            designs = [time_training(job, baselines, size, bandwidth) for size in options.batches]
            time_trials(job, baselines, designs[0])


if __name__ == "__main__":
    main()
