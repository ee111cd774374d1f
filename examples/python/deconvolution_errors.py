"""Plots how far each method of deconvolution is from the truth, by its number of iterations."""

import matplotlib.pyplot as plt
import numpy as np
from phantom import Volume, recorded, specimen, widefield_psf

import bigfft

COUNTS = {
    "rl": (1, 3, 10, 30, 50, 100),
    "accelerated": (1, 3, 10, 15, 20, 30, 50, 100),
    "wb": (1, 2, 3, 5, 10, 20, 50, 100),
}


def light_sheet_psf() -> Volume:
    """Of a lower aperture, lit by a sheet that is 1.2 micrometres thick at half its height."""
    depth = 0.2 * np.arange(-7, 8)[:, None, None]
    psf = widefield_psf(0.52, 0.8)[8:23, 36:61, 36:61] * 0.5 ** ((depth / 0.6) ** 2)
    return psf / float(psf.sum())


def main() -> None:
    truth = sum(specimen((32, 48, 48)), np.zeros(1)) / 5
    psfs = {"Widefield": widefield_psf(0.52)[:, 25:72, 25:72], "Light sheet": light_sheet_psf()}
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bigfft"})
    figure, panels = plt.subplots(1, 2, figsize=(8.5, 3.4), sharey=True, layout="constrained")
    for panel, (name, psf) in zip(panels, psfs.items(), strict=True):
        image = recorded(truth, psf / psf.sum()).astype(np.float32)

        def error(result: Volume) -> float:
            return float(np.linalg.norm(result - truth) / np.linalg.norm(truth))

        for method, counts in COUNTS.items():
            errors = [error(bigfft.deconvolve(image, psf, count, method=method)) for count in counts]  # type: ignore[arg-type]
            print(name, method, dict(zip(counts, np.round(errors, 3).tolist(), strict=True)))
            panel.semilogx(counts, errors, "o-", markersize=4, label=method)
        panel.axhline(
            error(bigfft.deconvolve(image, psf, method="wiener")), color="C3", ls="--", label="wiener"
        )
        panel.axhline(error(image.astype(float)), color="grey", ls=":", label="the input")
        panel.set_xticks((1, 3, 10, 30, 100), ("1", "3", "10", "30", "100"))
        panel.set(title=name, xlabel="Iterations", ylim=(0, 1))
    panels[0].set_ylabel("Relative error against the truth")
    panels[1].legend(frameon=False)
    figure.savefig("deconvolution.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
