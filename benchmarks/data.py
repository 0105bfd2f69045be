"""Seeded tables for the benchmarks."""

import numpy as np
import polars as pl


def mixed_table(rows, columns=20, target="binary", seed=0):
    """Amounts, rates, counts, categories and blanks, and a target `y` that about half drive."""
    random = np.random.default_rng(seed)
    table, signal = {}, np.zeros(rows)
    for index in range(columns):
        latent = random.normal(size=rows)
        kind = index % 10
        if kind in (0, 1):
            values = np.round(np.exp(10 + 0.8 * latent), 2)
        elif kind in (2, 3, 4):
            values = np.round(latent, 6)
        elif kind == 5:
            values = np.round(680 + 60 * latent).astype(int)
        elif kind == 6:
            values = np.floor(np.maximum(latent, 0) * 3).astype(int)
        elif kind == 7:
            values = np.where(random.random(rows) < 0.1, np.nan, np.round(35 + 9 * latent, 3))
        else:
            count = 4 if kind == 8 else 24
            order = np.clip((latent + 2.5) / 5 * count, 0, count - 1).astype(int)
            values = pl.Series([f"kind{k}" for k in random.permutation(count)]).gather(order)
        table[f"x{index:02}"] = values
        if index % 3 != 1:
            signal += latent * random.normal() / (1 + index / 8) + 0.2 * (latent > 1) * (signal > 0)
    signal = 1.5 * signal / signal.std() + random.logistic(size=rows)
    table["y"] = {
        "binary": lambda: (signal > np.quantile(signal, 0.75)).astype(int),
        "classes": lambda: np.digitize(signal, np.quantile(signal, [0.2, 0.4, 0.6, 0.8])),
        "amount": lambda: np.round(signal, 5),
    }[target]()
    return pl.DataFrame(table, nan_to_null=True)
