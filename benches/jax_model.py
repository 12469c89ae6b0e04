"""The design of `torch_model` as a JAX user would write it well: one jitted function each way."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array
from torch_model import Model

Values = dict[str, Array]
Kernels = dict[tuple[int, int], Array]
Adam = tuple[Values, Values, Values, Array]


def arrays_of(model: Model) -> tuple[Values, Kernels]:
    """The parameters and the transfer functions, on JAX's device."""
    values = {name: jnp.asarray(v.detach().cpu().numpy()) for name, v in model.values.items()}
    return values, {ends: jnp.asarray(k.cpu().numpy()) for ends, k in model.kernels.items()}


def layer(model: Model, values: Values, field: Array, number: int) -> Array:
    mask = values.get(f"amplitude_{number}", 1.0) * jnp.exp(1j * values[f"phase_{number}"])
    binning = model.pixels // len(mask)
    field = field * mask.repeat(binning, 0).repeat(binning, 1)
    if number not in model.activated:
        return field
    if model.activation == "prelu":
        slope = values[f"activation_{number}"][0]
        parts = [jnp.where(part > 0, part, slope * part) for part in (field.real, field.imag)]
        return jax.lax.complex(*parts)
    intensity = field.real**2 + field.imag**2
    return field * jnp.exp(1j * jnp.pi * intensity / (1 + intensity))


def shares(model: Model, values: Values, kernels: Kernels, images: Array) -> Array:
    """Each detector's share of the input power. `model` gives only the geometry."""
    pixels, (row, column, rows, columns) = model.pixels, model.window

    def hop(field: Array, start: int, end: int) -> Array:
        spectrum = jnp.fft.fft2(field, s=(2 * pixels, 2 * pixels))
        return jnp.fft.ifft2(spectrum * kernels[start, end])[..., :pixels, :pixels]

    picks = [
        (2 * jnp.arange(to) + 1) * of // (2 * to)
        for of, to in zip(images.shape[1:], (rows, columns))
    ]
    lit = images[:, picks[0]][:, :, picks[1]]
    field = jnp.pad(lit, [(0, 0), (row, pixels - row - rows), (column, pixels - column - columns)])
    bypasses: dict[int, Array] = {}
    for number in range(1, len(model.gaps)):
        field = hop(field, number - 1, number)
        for skip, (start, end) in enumerate(model.skips, 1):
            if end == number:
                kept = values[f"split_{skip}"]
                field = jnp.sqrt(kept) * field + (1 - kept) * hop(bypasses[skip], start, end)
        field = layer(model, values, field, number)
        for skip, (start, _) in enumerate(model.skips, 1):
            if start == number:
                bypasses[skip], field = field, jnp.sqrt(values[f"split_{skip}"]) * field
    field = hop(field, len(model.gaps) - 1, len(model.gaps))
    areas = [field[:, r : r + h, c : c + w] for r, c, h, w in model.detectors]
    powers = jnp.stack([(area.real**2 + area.imag**2).sum((1, 2)) for area in areas], 1)
    return powers / (lit**2).sum((1, 2))[:, None]


def reader(model: Model) -> Callable[[Array], Array]:
    values, kernels = arrays_of(model)
    read = jax.jit(lambda values, kernels, images: shares(model, values, kernels, images))
    return lambda images: read(values, kernels, images)


def learner(model: Model) -> Callable[[Array, Array], Array]:
    """One step of Adam on a batch, which gives its loss."""
    first, kernels = arrays_of(model)
    zeros = jax.tree.map(jnp.zeros_like, first)
    state: Adam = (first, zeros, zeros, jnp.zeros(()))

    def loss(values: Values, kernels: Kernels, images: Array, labels: Array) -> Array:
        found = shares(model, values, kernels, images)
        scores = jax.nn.log_softmax(10 * found / found.max(1, keepdims=True))
        return -jnp.take_along_axis(scores, labels[:, None], 1).mean()

    def step(state: Adam, kernels: Kernels, images: Array, labels: Array) -> tuple[Adam, Array]:
        values, mean, square, steps = state
        found, slopes = jax.value_and_grad(loss)(values, kernels, images, labels)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, slopes)
        square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, slopes)
        rate = 1e-3 * jnp.sqrt(1 - 0.999 ** (steps + 1)) / (1 - 0.9 ** (steps + 1))
        values = jax.tree.map(
            lambda v, m, s: v - rate * m / (jnp.sqrt(s) + 1e-8), values, mean, square
        )
        return (values, mean, square, steps + 1), found

    jitted = jax.jit(step)

    def learn(images: Array, labels: Array) -> Array:
        nonlocal state
        state, found = jitted(state, kernels, images, labels)
        return found

    return learn
