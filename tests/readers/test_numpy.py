"""The function in docs/numpy.md, as it stands there, against d2fab."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
from job import Job

ROOT = Path(__file__).parents[2]
PROFILE = """
optics = { wavelength = "0.75 mm", pitch = "0.4 mm", pixels = [31, 38], layers = 2, gaps = "8 mm" }
data = { source = "mnist-sample", train_images = 400, test_images = 3 }
input = { size = [19, 23], corner = [4, 9] }
detectors.size = [3, 4]
train.epochs = 1
"""


class Manual(Job):
    def test_its_function_reproduces_the_detector_powers(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "job.toml").write_text(PROFILE)
        done = self.run_stage("evaluate")
        self.assertEqual(done.returncode, 0, done.stdout)

        page = (ROOT / "docs/numpy.md").read_text(encoding="utf-8")
        defined: dict = {}
        exec(page.split("```python")[1].split("```")[0], defined)  # noqa: S102
        packed = (ROOT / "src/data/sample/t10k-images-idx3-ubyte.gz").read_bytes()
        images = np.frombuffer(gzip.decompress(packed), np.uint8, offset=16).reshape(-1, 28, 28)
        expected = np.load(self.folder / "out/evaluate/detectors.npy")
        self.assertEqual(expected.shape, (3, 10))
        for image, shares in zip(images, expected):
            found = defined["detector_shares"](self.folder / "out/design.npz", image / 255)
            self.assertLess(np.linalg.norm(found - shares), 0.01 * np.linalg.norm(shares))
