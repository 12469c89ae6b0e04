"""A d2fab design as a PyTorch user would write it well: complex64, with each kernel cached."""

import functools
import math
import tomllib
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def axial_frequency(size: int, pitch: float, wavelength: float) -> Tensor:
    f = torch.fft.fftfreq(size, pitch, dtype=torch.float64)
    return torch.sqrt((wavelength**-2 - f[:, None] ** 2 - f[None, :] ** 2).to(torch.complex128))


@functools.cache
def open_space(pixels: int, pitch: float, wavelength: float, gap: float) -> Tensor:
    """The transfer function on a doubled grid, from an impulse response that nothing has wrapped."""
    size = 16 * pixels
    axial = axial_frequency(size, pitch, wavelength)
    walk = (
        torch.fft.fftfreq(size, pitch, dtype=torch.float64).abs()
        * gap
        / axial.abs().clamp(min=1e-9)
    )
    fade = torch.cos(math.pi / 2 * (walk / (size * pitch / 4) - 1).clamp(0, 1)) ** 2
    impulse = torch.fft.ifft2(
        torch.exp(2j * math.pi * gap * (axial - 1 / wavelength)) * fade * fade.T
    )
    lags = torch.cat([torch.arange(pixels + 1), torch.arange(1 - pixels, 0)])
    transfer: Tensor = torch.fft.fft2(impulse[lags][:, lags])
    return transfer.to(torch.complex64)


class Model(torch.nn.Module):
    """Square, thin, amplitude-encoded designs at one sample a pixel."""

    def __init__(self, design: Path) -> None:
        super().__init__()
        arrays = np.load(design)
        profile = tomllib.loads(arrays["profile"].tobytes().decode())
        trained = ("phase_", "amplitude_", "activation_", "split_")
        self.values = torch.nn.ParameterDict(
            {
                name: torch.from_numpy(arrays[name])
                for name in arrays.files
                if name.startswith(trained)
            }
        )
        self.pixels: int = profile["optics"]["pixels"][0]
        self.activation: str = profile["network"]["activation"]
        self.activated: list[int] = profile["network"]["activated"]
        self.skips: list[list[int]] = profile["network"]["skips"]
        self.pitch, self.wavelength = float(arrays["pitch_m"]), float(arrays["wavelength_m"])
        self.gaps: list[float] = arrays["gaps_m"].tolist()
        self.window: list[int] = arrays["input_window"].tolist()
        self.detectors: list[list[int]] = arrays["detectors"].tolist()
        self.kernels: dict[tuple[int, int], Tensor] = {}
        self.displace(np.zeros((len(self.gaps) - 1, 3)))

    def displace(self, layers: np.ndarray) -> None:
        """Moves each layer by its row of [x, y, z], through the cached transfer functions."""
        planes = np.pad(layers, [(1, 1), (0, 0)])
        f = torch.fft.fftfreq(2 * self.pixels, self.pitch, dtype=torch.float64)
        axial = (
            axial_frequency(2 * self.pixels, self.pitch, self.wavelength).real - 1 / self.wavelength
        )
        for start, end in [(gap, gap + 1) for gap in range(len(self.gaps))] + [
            (a, b) for a, b in self.skips
        ]:
            x, y, z = planes[end] - planes[start]
            change = torch.exp(2j * math.pi * (f[None, :] * x + f[:, None] * y + axial * z))
            kernel = open_space(self.pixels, self.pitch, self.wavelength, sum(self.gaps[start:end]))
            self.kernels[start, end] = kernel * change.to(torch.complex64)

    def hop(self, field: Tensor, start: int, end: int) -> Tensor:
        spectrum = torch.fft.fft2(field, s=(2 * self.pixels,) * 2)
        arrived: Tensor = torch.fft.ifft2(spectrum * self.kernels[start, end])
        return arrived[..., : self.pixels, : self.pixels]

    def layer(self, field: Tensor, number: int) -> Tensor:
        phase = self.values[f"phase_{number}"]
        mask = torch.polar(self.values.get(f"amplitude_{number}", torch.ones_like(phase)), phase)
        binning = self.pixels // len(phase)
        field = field * (
            mask.repeat_interleave(binning, 0).repeat_interleave(binning, 1)
            if binning > 1
            else mask
        )
        if number not in self.activated:
            return field
        if self.activation == "prelu":
            return torch.view_as_complex(
                F.prelu(torch.view_as_real(field), self.values[f"activation_{number}"][0])
            )
        intensity = field.real**2 + field.imag**2
        return field * torch.polar(
            torch.ones_like(intensity), math.pi * intensity / (1 + intensity)
        )

    def forward(self, images: Tensor) -> Tensor:
        """Each detector's share of the input power."""
        row, column, rows, columns = self.window
        picks = [
            (2 * torch.arange(to) + 1) * of // (2 * to)
            for of, to in zip(images.shape[1:], (rows, columns))
        ]
        lit = images[:, picks[0]][:, :, picks[1]]
        field = F.pad(lit, (column, self.pixels - column - columns, row, self.pixels - row - rows))
        bypasses: dict[int, Tensor] = {}
        for number in range(1, len(self.gaps)):
            field = self.hop(field, number - 1, number)
            for skip, (start, end) in enumerate(self.skips, 1):
                if end == number:
                    kept = self.values[f"split_{skip}"]
                    field = kept.sqrt() * field + (1 - kept) * self.hop(bypasses[skip], start, end)
            field = self.layer(field, number)
            for skip, (start, _) in enumerate(self.skips, 1):
                if start == number:
                    bypasses[skip], field = field, self.values[f"split_{skip}"].sqrt() * field
        field = self.hop(field, len(self.gaps) - 1, len(self.gaps))
        areas = [
            torch.view_as_real(field[:, r : r + h, c : c + w]) for r, c, h, w in self.detectors
        ]
        powers = torch.stack([area.square().sum((1, 2, 3)) for area in areas], 1)
        return powers / lit.square().sum((1, 2))[:, None]
