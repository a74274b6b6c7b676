"""The figures of a comparison, as its JSON holds them, and their Markdown tables."""

import statistics

Figures = dict[str, float]
Row = dict[str, Figures | str]
"""One model's figures by engine. An engine without any has the reason instead: "fails" or "wrong"."""
Results = dict[str, Row]

MEASURES = {"ms": "Latency (ms)", "cold_ms": "Load and first inference (ms)", "peak_mb": "Peak memory (MB)"}
ESTIMATES = {"cycles": "Estimated cycles (millions)", "l2_misses": "Simulated L2 misses (thousands)"}
ENGINE_NAMES = {
    "linnet": "Linnet",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
    "litert": "LiteRT",
    "mnn": "MNN",
    "ncnn": "ncnn",
    "mindspore": "MindSpore Lite",
}


def values(row: Row, measure: str) -> dict[str, float]:
    return {engine: figures[measure] for engine, figures in row.items() if isinstance(figures, dict)}


def leads(results: Results, measure: str) -> dict[str, float]:
    """For each model that has both, the best peer's figure over Linnet's. Above 1, Linnet is ahead."""
    found = {}
    for model, row in results.items():
        peers = values(row, measure)
        ours = peers.pop("linnet", None)
        if ours and peers:
            found[model] = min(peers.values()) / ours
    return found


def significant(value: float) -> str:
    """Three digits, and no exponent."""
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"


def markdown(rows: list[list[str]]) -> str:
    """The first row is the heading. All columns but the first are aligned right."""
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    lines.insert(1, "|---" + "|--:" * (len(rows[0]) - 1) + "|")
    return "\n".join(lines)


def measure_table(results: Results, measure: str) -> str:
    """Every engine's figure for every model, with the best in bold."""
    engines = [engine for engine in ENGINE_NAMES if any(engine in row for row in results.values())]
    ratios = leads(results, measure)
    rows = [[(MEASURES | ESTIMATES)[measure], *(ENGINE_NAMES[engine] for engine in engines), "Lead"]]
    for model, row in results.items():
        figures = values(row, measure)
        cells = {engine: reason for engine, reason in row.items() if isinstance(reason, str)}
        for engine, value in figures.items():
            cells[engine] = f"**{significant(value)}**" if value == min(figures.values()) else significant(value)
        lead = f"{ratios[model]:.2f}" if model in ratios else ""
        rows.append([model, *(cells.get(engine, "") for engine in engines), lead])
    return markdown(rows)


def summary_table(series: dict[str, tuple[Results, str]]) -> str:
    """One line for each title, which names some results and one of their measures."""
    rows = [["Lead over the best peer", "Geometric mean", "Median", "Worst model", "Models"]]
    for title, (results, measure) in series.items():
        if ratios := leads(results, measure):
            worst = min(ratios, key=ratios.__getitem__)
            means = (f"{mean(ratios.values()):.2f}" for mean in (statistics.geometric_mean, statistics.median))
            rows.append([title, *means, f"{ratios[worst]:.2f} ({worst})", f"{len(ratios)} of {len(results)}"])
    return markdown(rows)


def print_tables(results: Results, measures: dict[str, str]) -> None:
    for measure in measures:
        print(measure_table(results, measure), end="\n\n")
    print(summary_table({title: (results, measure) for measure, title in measures.items()}))
