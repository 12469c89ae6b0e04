"""Times d2fab beside PyTorch on the same work and cores, and checks that both get the same numbers.

cargo build --release && python benches/baseline.py [--data FOLDER_OF_IDX_FILES] [PROFILE ...]

It needs torch, numpy and GNU time.
"""

import argparse
import csv
import gzip
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from timing import command, write_noise
from torch import Tensor
from torch_model import Model

HERE = Path(__file__).parent
BATCHES = (2, 4, 8, 16, 32, 64, 128)


def read_test_set(folder: Path) -> tuple[Tensor, Tensor]:
    def body(name: str, skip: int) -> np.ndarray:
        return np.frombuffer(
            gzip.decompress((folder / f"t10k-{name}-ubyte.gz").read_bytes()), np.uint8, offset=skip
        )

    return torch.tensor(body("images-idx3", 16).reshape(-1, 28, 28)) / 255, torch.tensor(
        body("labels-idx1", 8)
    ).long()


def best_rate(step: Callable[[int, int], object], seconds: float) -> tuple[float, int]:
    """Images a second at the batch size that suits PyTorch best."""

    def rate(batch: int, seconds: float) -> float:
        step(0, batch)
        started, done = time.perf_counter(), 0
        while time.perf_counter() - started < seconds:
            step(done % 9000, batch)
            done += batch
        return done / (time.perf_counter() - started)

    batch = max(BATCHES, key=lambda batch: rate(batch, seconds / 6))
    return rate(batch, seconds), batch


def compare(binary: Path, profile: Path, data: Path, out: Path, seconds: float) -> None:
    linear = profile.stem == "reference"
    train_images, trials, trial_images = (6400, 12, 10_000) if linear else (9600, 12, 1000)
    thin = [
        "fabrication=",
        "material=",
        "tolerance=",
        "optics.samples_per_pixel=1",
        f"data.source={data}",
    ]
    training = ["train.epochs=1", "train.validation_images=0", f"data.train_images={train_images}"]
    study = [
        f"tolerance.trials={trials}",
        f"tolerance.images={trial_images}",
        "tolerance.sensitivity=false",
    ]
    errors = ["tolerance.errors.lateral=0.5 lambda", "tolerance.errors.axial=0.4 lambda"]
    options = [str(profile), "--out", str(out), "--threads", str(torch.get_num_threads())]
    options += [part for key in thin + training + study + errors for part in ("--set", key)]
    images, labels = read_test_set(data)

    train_seconds, train_memory = command([str(binary), "train", *options])
    model = Model(out / "design.npz")
    optimiser = torch.optim.Adam(model.parameters(), 1e-3)

    def learn(start: int, batch: int) -> None:
        shares = model(images[start : start + batch])
        scores = 10 * shares / shares.max(1, keepdim=True).values
        optimiser.zero_grad()
        torch.autograd.backward(
            torch.nn.functional.cross_entropy(scores, labels[start : start + batch])
        )
        optimiser.step()

    learning, learning_batch = best_rate(learn, seconds)

    study_seconds, study_memory = command([str(binary), "tolerance", *options])
    model = Model(out / "design.npz")
    first = next(csv.DictReader((out / "tolerance/trials.csv").read_text().splitlines()))
    model.displace(
        np.array(
            [
                [float(first[f"layer{n}_{axis}_m"]) for axis in "xyz"]
                for n in range(1, len(model.gaps))
            ]
        )
    )
    with torch.inference_mode():
        inference, inference_batch = best_rate(
            lambda start, batch: model(images[start : start + batch]), seconds
        )
        theirs = torch.cat([model(batch) for batch in torch.split(images[:96], 8)]).numpy()
    command([str(binary), "tolerance", *options, "--replay", "0"])
    ours = np.load(out / "tolerance/trial-0/detectors.npy")[:96]
    difference = float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))

    # The study also runs the build with no errors, which is a trial like the others.
    rate, trial, torch_trial = (
        train_images / train_seconds,
        study_seconds / (trials + 1),
        trial_images / inference,
    )
    print(
        f"{profile.stem}, {torch.get_num_threads()} threads; detector powers of a displaced build differ by {difference:.2%}"
    )
    print(
        f"  training: {rate:.0f} images/s in {train_memory:.0f} MB; PyTorch {learning:.1f} in batches of {learning_batch}: {rate / learning:.1f}x"
    )
    print(
        f"  a trial of {trial_images} images: {trial:.2f} s in {study_memory:.0f} MB; PyTorch {torch_trial:.1f} s in batches of {inference_batch}: {torch_trial / trial:.1f}x"
    )
    if difference > 0.01:
        raise SystemExit("the two do not compute the same numbers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", nargs="*", type=Path, default=[HERE / "reference.toml"])
    parser.add_argument(
        "--data", type=Path, help="MNIST's four .gz files; random images without it"
    )
    parser.add_argument("--binary", type=Path, default=HERE.parent / "target/release/d2fab")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=8.0, help="for each PyTorch figure")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    with tempfile.TemporaryDirectory() as scratch:
        data = arguments.data.resolve() if arguments.data else write_noise(Path(scratch))
        for profile in arguments.profiles:
            compare(
                arguments.binary, profile, data, Path(scratch) / profile.stem, arguments.seconds
            )


if __name__ == "__main__":
    main()
