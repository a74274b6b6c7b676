"""Turns the JSON of scripts/benchmark/compare into Markdown tables and an SVG chart."""

import argparse
import json
import statistics
from pathlib import Path

from chart import draw
from results import MEASURES, Results, Row, leads, measure_table, summary_table, values


def load(path: str) -> Results:
    try:
        results: Results = json.loads(Path(path).read_bytes())
        for measure in MEASURES:
            leads(results, measure)
    except (OSError, ValueError, KeyError, AttributeError, TypeError) as error:
        raise argparse.ArgumentTypeError(f"cannot read {path} as the JSON of a comparison: {error}") from error
    return results


def median_row(model: str, rows: list[Row]) -> Row:
    """For each measure, the figures of the run with the median lead: only figures of one run are comparable.

    Of two middle runs the worse counts. An engine that failed in any run counts as failed.
    """
    failed: Row = {engine: reason for row in rows for engine, reason in row.items() if isinstance(reason, str)}
    merged: dict[str, dict[str, float]] = {engine: {} for engine in rows[0] if all(engine in row for row in rows)}
    for measure in MEASURES:
        ratios = [leads({model: row}, measure).get(model, 0) for row in rows]
        for engine, value in values(rows[ratios.index(statistics.median_low(ratios))], measure).items():
            if engine in merged:
                merged[engine][measure] = value
    return {**merged, **failed}


def merge(runs: list[Results]) -> Results:
    models = sorted({model for run in runs for model in run})
    return {model: median_row(model, [run[model] for run in runs if model in run]) for model in models}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Where several files have a model, the median counts.")
    parser.add_argument("one_thread", nargs="+", type=load, metavar="JSON", help="runs with one thread")
    parser.add_argument("--two-threads", nargs="+", type=load, metavar="JSON", help="runs with --threads 2")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="write the chart here")
    options = parser.parse_args()

    one = merge(options.one_thread)
    series = {"Latency, 1 thread": (one, "ms")}
    if options.two_threads:
        series["Latency, 2 threads"] = (merge(options.two_threads), "ms")
    series |= {"Load and first inference": (one, "cold_ms"), "Peak memory": (one, "peak_mb")}
    print(summary_table(series))
    for title, (results, measure) in series.items():
        print(f"\n### {title}\n\n{measure_table(results, measure)}")
    if options.chart:
        panels = {title: ratios for title, source in series.items() if (ratios := leads(*source))}
        options.chart.write_text(draw(panels), encoding="utf-8")


if __name__ == "__main__":
    main()
