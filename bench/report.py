"""Turn a run of `pytest bench --benchmark-json RUN` into the table of docs/speed.md."""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

from timing import duration

DOCS = Path(__file__).resolve().parents[1] / "docs"


def summarise(run):
    """The lines of the table."""
    groups = defaultdict(dict)
    for result in run["benchmarks"]:
        groups[result["group"]][result["extra_info"]["contender"]] = result["extra_info"] | {
            "time": result["stats"]["min"]
        }
    limits = {kind: result[kind] / result["time"] for kind, result in groups.pop("limit").items()}
    machine = run["machine_info"]
    lines = [
        f"{machine['cpu']['brand_raw']}, SIMD level `{machine['simd_level']}`, one thread, float32. "
        f"The limits are {limits['flops'] / 1e9:.0f} GFLOP/s (sgemm) "
        f"and {limits['bytes'] / 1e9:.0f} GB/s (reading memory).",
        "",
        "| work | fastspk | against the reference | against the fastest peer | share of the limit |",
        "|---|--:|--:|--:|--:|",
    ]
    for work, results in groups.items():
        ours = results.pop("fastspk")
        slower = {name: result["time"] / ours["time"] for name, result in results.items()}
        reference, peer = slower.pop("reference"), min(slower, key=slower.get, default=None)
        share = max(
            (ours[kind] / ours["time"] / limits[kind] for kind in limits if kind in ours), default=None
        )
        speed = f" ({ours['seconds'] / ours['time']:,.0f}x real time)" if "seconds" in ours else ""
        cells = (
            duration(ours["time"]) + speed,
            f"{reference:.1f}x",
            peer and f"{slower[peer]:.1f}x {peer}",
            share and f"{share:.0%}",
        )
        lines.append(f"| {work} | {' | '.join(cell or '' for cell in cells)} |")
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="one run, or several of different benchmarks")
    parser.add_argument("--docs", type=Path, default=DOCS, help="the folder of speed.md")
    arguments = parser.parse_args()
    runs = [json.loads(path.read_text()) for path in arguments.runs]
    lines = summarise(runs[0] | {"benchmarks": [each for run in runs for each in run["benchmarks"]]})
    page, table = arguments.docs / "speed.md", "\n".join(["<!-- table -->", *lines, "<!-- end -->"])
    page.write_text(
        re.sub("<!-- table -->.*<!-- end -->", lambda _: table, page.read_text("utf-8"), flags=re.S), "utf-8"
    )
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
