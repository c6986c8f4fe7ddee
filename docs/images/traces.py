"""Draws traces.png from simulated signals: python docs/images/traces.py"""

from pathlib import Path

import numpy as np

from pirtrack import load_site
from pirtrack.formats.merging import joined
from pirtrack.plotting.canvas import COLOURS, picture
from pirtrack.simulation.world import World

world, rng = World(load_site("ceiling"), 1), np.random.default_rng(0)
times, good = joined([world.advance(6)[0], world.populate(1).advance(14)[0]]).signals["s1"]
traces = {
    "Good: calm at rest, wide and smooth swings for a walker. Some clipping is normal": good,
    "Too weak: taken before the last amplifier": 512 + (good - 512) / 30,
    "Noisy: a long wire, or a poor supply": good + rng.normal(0, 40, len(good)),
    "Only on or off: the OUT pin": 675.0 * (times > times[np.argmax(np.abs(good - good[0]) > 150)]),
}
with picture(Path(__file__).with_suffix(".png"), 7, 4.6) as figure:
    rows = figure.subplots(len(traces), sharex=True)
    for axes, (title, values), colour in zip(rows, traces.items(), [COLOURS[2], *[COLOURS[4]] * 3], strict=True):
        axes.plot(times, values.clip(0, 1023), color=colour, linewidth=0.8)
        axes.set(ylim=(-30, 1053), yticks=[0, 1023], xlim=(0, 20))
        axes.set_title(title, fontsize=9)
    rows[-1].set_xlabel("seconds (simulated)")
