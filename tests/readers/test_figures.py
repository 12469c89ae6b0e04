"""A plot's PDF, drawn by PDFium, against its PNG."""

import tempfile
from pathlib import Path

import numpy as np
import pypdfium2
from job import Job
from PIL import Image

PROFILE = """
optics = { wavelength = "0.75 mm", pitch = "0.4 mm", pixels = [21, 30], layers = 1, gaps = "8 mm" }
data = { source = "mnist-sample", train_images = 200, test_images = 50 }
detectors.size = 2
train.epochs = 2
tolerance = { trials = 3, sweeps = true, errors.lateral = "20 um" }
report.references = [{ name = "(λ) \\\\ <b>", accuracy = 0.3 }]
"""


class Figures(Job):
    def test_each_is_one_drawing_in_three_formats(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "job.toml").write_text(PROFILE, encoding="utf-8")
        done = self.run_stage("run")
        self.assertEqual(done.returncode, 0, done.stdout)

        words, widths = {}, {}
        for svg in (self.folder / "out/plots").glob("*.svg"):
            with pypdfium2.PdfDocument(svg.with_suffix(".pdf")) as document:
                page = document[0]
                words[svg.stem] = page.get_textpage().get_text_bounded()
                widths[svg.stem] = page.get_width() / 72 * 25.4
                drawn = page.render(scale=5).to_pil().convert("L")
            with Image.open(svg.with_suffix(".png")) as png:
                small = (png.width // 12, png.height // 12)
                first, second = (
                    np.asarray(picture.resize(small, Image.Resampling.BOX), dtype=float).ravel()
                    for picture in (png.convert("L"), drawn)
                )
            self.assertGreater(np.corrcoef(first, second)[0, 1], 0.95, svg.name)
        self.assertAlmostEqual(widths["robustness_lateral"], 86, places=1)
        for phrase in ("sideways shift (± mm)", "(λ) \\ <b>"):
            self.assertIn(phrase, words["robustness_lateral"])
        self.assertIn("x (mm)", words["phase_1"])
