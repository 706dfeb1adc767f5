"""Write the tables and the chart of docs/performance.md from results.json."""

import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
from scipy.stats import gmean

from benchmarks import scaling
from benchmarks.run import RESULTS_FILE

DOCS = Path(__file__).parents[1] / "docs"
GOAL = 2
MIN_R_SECONDS = 0.01  # Below this, the goal is to take less than this.
SAMPLER_AREA = "random"
HEADER = (
    "| Workload | pyregs, ms | R, ms | Ratio | Both cores | Equal accuracy | Peers, ms |\n"
    "|---|--:|--:|--:|--:|--:|---|"
)


def format_milliseconds(seconds, error=None):
    text = f"{1000 * seconds:,.0f}" if seconds >= 0.1 else f"{1000 * seconds:.3g}"
    return text if error is None else f"{text} ({max(error, 1e-16):.0e})"


def format_ratio(ratio):
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"


def compute_ratio(row, threads="one"):
    return row[f"R_{threads}"] / row[f"pyregs_{threads}"]


def is_below_goal(row):
    if row["R_one"] < MIN_R_SECONDS:
        return row["pyregs_one"] >= MIN_R_SECONDS
    return compute_ratio(row) < GOAL


def format_peers(peers):
    return ", ".join(
        f"{name} {format_milliseconds(**peer) if peer['seconds'] else 'did not finish'}"
        for name, peer in peers.items()
    )


def format_row(row):
    time = format_milliseconds(row["pyregs_one"], row.get("pyregs_error"))
    if "megabytes" in row:
        time += f"; {row['megabytes']:,.0f} MB"
    comparison = [""] * 4
    if "R_one" in row:
        emphasis = "**" if is_below_goal(row) else ""
        comparison = [
            format_milliseconds(row["R_one"], row.get("R_error")),
            emphasis + format_ratio(compute_ratio(row)) + emphasis,
            format_ratio(compute_ratio(row, "all")),
            format_ratio(row["R_accurate"] / row["pyregs_one"]) if "R_accurate" in row else "",
        ]
    cells = [f"{row['area']}: {row['name']}", time, *comparison, format_peers(row["peers"])]
    return f"| {' | '.join(cells)} |"


def format_table(rows):
    return "\n".join([HEADER, *map(format_row, rows)])


def format_totals(rows):
    ratios = [compute_ratio(row) for row in rows]
    worst = min(rows, key=compute_ratio)
    return (
        f"R takes 10 ms or more on {len(rows)} workloads, not counting the random samplers. On one "
        f"thread, pyregs is at\nleast twice as fast on {sum(ratio >= GOAL for ratio in ratios)} of "
        f"them, and slower than R on {sum(ratio < 1 for ratio in ratios)}. The geometric mean of "
        f"the ratios is {gmean(ratios):.1f}.\nThe worst is {format_ratio(min(ratios))}, on "
        f'"{worst["area"]}: {worst["name"]}".'
    )


def draw_chart(rows):
    areas = list(dict.fromkeys(row["area"] for row in rows))
    _, ax = plt.subplots(figsize=(7.5, 1 + 0.22 * len(areas)), layout="constrained")
    for row in rows:
        color, marker = ("#D55E00", "x") if is_below_goal(row) else ("#0072B2", "o")
        ax.plot(compute_ratio(row), areas.index(row["area"]), marker, color=color, alpha=0.7)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.axvline(GOAL, color="grey", linestyle="--", linewidth=0.8)
    ax.set(xscale="log", xlabel=f"R's time over pyregs' time, on one thread (goal: {GOAL})")
    ticks = [0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 300]
    ax.set_xticks(ticks, map(str, ticks))
    ax.set_yticks(range(len(areas)), areas)
    ax.invert_yaxis()
    ax.grid(axis="y", linewidth=0.3)
    ax.figure.savefig(DOCS / "images" / "speed.png", dpi=100)


def main():
    rows = list(json.loads(RESULTS_FILE.read_text()).values())
    model_rows = [row for row in rows if row["area"] != SAMPLER_AREA]
    compared_rows = [row for row in model_rows if row.get("R_one", 0) >= MIN_R_SECONDS]
    sections = {
        "totals": format_totals(compared_rows),
        "table": format_table(model_rows),
        "samplers": format_table([row for row in rows if row["area"] == SAMPLER_AREA]),
        "scaling": scaling.format_table(),
    }
    page = (DOCS / "performance.md").read_text("utf-8")
    for name, text in sections.items():
        pattern = f"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
        page = re.sub(pattern, f"\n{text}\n\n", page, count=1)
    (DOCS / "performance.md").write_text(page, "utf-8")
    draw_chart(compared_rows)


if __name__ == "__main__":
    main()
