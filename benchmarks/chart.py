"""An SVG chart of leads: a panel for each measure, and in it a bar for each model."""

import math
import statistics
from xml.sax.saxutils import escape

LABEL_WIDTH, PANEL_WIDTH, ROW_HEIGHT, TOP = 160, 200, 20, 52
# Room at the end of the longest bar, for its number.
NUMBER_WIDTH = 48
AHEAD, BEHIND, INK = "#2a78b5", "#d1603d", "#333"


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def panel(left: float, title: str, ratios: dict[str, float], models: list[str]) -> list[str]:
    """Bars start at 1 on a logarithmic scale, so that twice as good and twice as bad are equally long."""
    low, high = math.log(min(1, *ratios.values())), math.log(max(1.5, *ratios.values()))

    def place(ratio: float) -> float:
        return left + (math.log(ratio) - low) / (high - low) * (PANEL_WIDTH - NUMBER_WIDTH)

    mean = statistics.geometric_mean(ratios.values())
    shapes = [text(left, 22, title, weight="bold"), text(left, 39, f"geometric mean {mean:.2f}")]
    for index, model in enumerate(models):
        top = TOP + index * ROW_HEIGHT
        if model in ratios:
            start, end = sorted([place(1), place(ratios[model])])
            colour = AHEAD if ratios[model] >= 1 else BEHIND
            shapes.append(
                f'<rect x="{start:.1f}" y="{top + 3}" width="{end - start:.1f}" height="14" fill="{colour}"/>'
            )
            shapes.append(text(end + 4, top + 14, f"{ratios[model]:.2f}"))
    return [*shapes, f'<path d="M{place(1):.1f} {TOP}v{len(models) * ROW_HEIGHT}" stroke="{INK}"/>']


def draw(panels: dict[str, dict[str, float]]) -> str:
    """`panels` maps titles to leads by model."""
    models = sorted({model for ratios in panels.values() for model in ratios})
    width, height = LABEL_WIDTH + len(panels) * PANEL_WIDTH, TOP + len(models) * ROW_HEIGHT + 34
    shapes = [text(LABEL_WIDTH - 12, TOP + i * ROW_HEIGHT + 14, model, "end") for i, model in enumerate(models)]
    for index, (title, ratios) in enumerate(panels.items()):
        shapes += panel(LABEL_WIDTH + index * PANEL_WIDTH, title, ratios, models)
    caption = (
        "The best peer's figure over Linnet's: right of the line, Linnet is ahead. Each panel has its own log scale."
    )
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
            f' font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}">',
            f'<rect width="{width}" height="{height}" fill="#fff"/>',
            *shapes,
            text(width / 2, height - 12, caption, "middle"),
            "</svg>\n",
        ]
    )
