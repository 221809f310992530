"""Small SVG plots, whose colours can be read on a light page and on a dark one."""

import os
from pathlib import Path

FOLDER_VARIABLE = "PLOTS_FOLDER"
GREY, BLUE, GREEN, ORANGE = "#747d87", "#2f81f7", "#2a9d6f", "#d2701a"

_STYLE = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), GREY),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 10,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "",  # The same figures give the same file.
}


def plot(name, description, draw):
    """Lets `draw` fill a matplotlib figure, and gives its Markdown. Only all.py asks for plots."""
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return ""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    file = Path(folder, f"{name}.svg")
    with rc_context(_STYLE):
        draw(figure := Figure(figsize=(7.6, 2.5), layout="constrained"))
        figure.savefig(file, transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return f"![{description}]({file.parent.name}/{file.name})"
