"""Draws the README's picture. Run it as a script."""

from pathlib import Path

import matplotlib.pyplot as plt

import gazecurves as gc

if __name__ == "__main__":
    trials = gc.simulate_visual_world(n_participants=40)
    rightwards = gc.resample(trials, rate=30).crop(-200, 1300).query("target_side == 'right'")
    figure, axes = plt.subplots(
        1, 3, figsize=(15, 3.8), width_ratios=[3, 3, 4], layout="constrained"
    )
    trials.plot("target_side", ax=axes[0])
    rightwards.plot("condition", dimension="x", ax=axes[1])
    gc.condition_difference_band(
        rightwards, condition="condition", dimensions="x", missing="omit"
    ).plot(axes[2])
    axes[2].set_title("unrelated - related")
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(Path(__file__).parents[1] / "picture.png", dpi=100)
