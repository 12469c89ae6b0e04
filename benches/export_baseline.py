"""The plain way to export, a box for each pixel, on the cases of export.rs.

Needs numpy-stl and gdstk. Usage: python benches/export_baseline.py [stl|large-stl|gds]...
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gdstk
import numpy as np
from stl import mesh

CORNERS = np.array([[x, y, z] for z in (0, 1) for y in (0, 1) for x in (0, 1)], dtype=float)
SIDES = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
BOX = CORNERS[[half for a, b, c, d in SIDES for half in ((a, b, c), (a, c, d))]]
RANDOM = np.random.default_rng(1)


def write_stl(path: Path, pixels: int, vectorised: bool) -> None:
    heights = 0.5 + 0.016 * RANDOM.integers(65, size=(pixels, pixels))
    part = mesh.Mesh(np.zeros(12 * heights.size, dtype=mesh.Mesh.dtype), calculate_normals=False)
    if vectorised:
        rows, columns = np.indices(heights.shape)
        boxes = np.tile(BOX.astype(np.float32), (heights.size, 1, 1, 1))
        boxes[..., 0] = 0.4 * (boxes[..., 0] + columns.reshape(-1, 1, 1))
        boxes[..., 1] = 0.4 * (boxes[..., 1] - rows.reshape(-1, 1, 1))
        boxes[..., 2] *= heights.reshape(-1, 1, 1)
        part.vectors[:] = boxes.reshape(-1, 3, 3)
    else:
        for index, ((row, column), height) in enumerate(np.ndenumerate(heights)):
            box = (BOX + (column, -row, 0)) * (0.4, 0.4, height)
            part.vectors[12 * index : 12 * index + 12] = box
    part.save(str(path))


def write_gds(path: Path, pixels: int) -> None:
    depths = RANDOM.integers(16, size=(pixels, pixels))
    library = gdstk.Library()
    cell = library.new_cell("LAYER")
    for mask in range(1, 5):
        rows, columns = np.nonzero(depths & (16 >> mask))
        for x, y in zip((20 * columns).tolist(), (-20 * rows).tolist(), strict=True):
            cell.add(gdstk.rectangle((x, y), (x + 20, y + 20), layer=mask))
    library.write_gds(path)


def report(name: str, layers: int, write: Callable[[Path], None]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        for layer in range(layers):
            write(Path(folder, f"layer_{layer}"))
        print(f"{name}: {time.perf_counter() - start:.2f} s")


def report_stl(name: str, layers: int, pixels: int) -> None:
    report(f"{name}, a loop", layers, lambda path: write_stl(path, pixels, vectorised=False))
    report(f"{name}, vectorised", layers, lambda path: write_stl(path, pixels, vectorised=True))


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["stl", "large-stl", "gds"]
    if "stl" in chosen:
        report_stl("stl", 5, 200)
    if "large-stl" in chosen:
        report_stl("large-stl", 1, 1000)
    if "gds" in chosen:
        report("gds", 1, lambda path: write_gds(path, 2000))
