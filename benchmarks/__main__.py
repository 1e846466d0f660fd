"""Run jobs, and put the rows of each in docs/performance.md as soon as it ends."""

import argparse
import contextlib
import pkgutil
import sys
import tempfile
import time
import traceback
import warnings

from benchmarks import table
from benchmarks.harness import DATA

# A job's name, and the function that yields its rows.
JOBS = {
    "start": "start:rows",
    "factorize": "factorize:one_thread",
    "factorize-threads": "factorize:two_threads",
    "factorize-plot": "factorize_plot:rows",
    "factorize-rivals": "factorize:rivals",
    "factorize-rivals-untuned": "factorize:rivals_untuned",
    "factorize-files": "factorize_files:rows",
    "factorize-files-rest": "factorize_files:rest",
    "fits": "fits:rows",
    "encoding": "encoding:rows",
    "recognition": "recognition:rows",
    "recognition-splits": "recognition:splits",
    "eigenfaces": "eigenfaces:rows",
    "background": "background:rows",
    "topics": "topics:rows",
    "topics-scale": "topics:scale",
    "recommend": "recommend:rows",
    "recommend-tuned": "recommend:tuned",
    "recommend-scale": "recommend:scale",
    "als": "als:rows",
    "imf": "imf:rows",
    "study": "study:rows",
    "study-workers": "study_scale:workers",
    "study-scale": "study_scale:rows",
}
SLOW = [job for job in JOBS if job.endswith(("-rivals", "-untuned", "-rest", "-scale"))]
DEFAULT = [job for job in JOBS if job not in SLOW]


def run(job: str) -> None:
    began, rows = time.perf_counter(), []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for row in pkgutil.resolve_name(f"benchmarks.{JOBS[job]}")():
            print(table.line(job, row), flush=True)
            rows.append(row)
    table.store(job, rows, list(JOBS))
    print(f"{job} took {(time.perf_counter() - began) / 60:.1f} minutes.", file=sys.stderr)


def main() -> None:
    epilog = f"By default: {', '.join(DEFAULT)}. Only by name: {', '.join(SLOW)}."
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__, epilog=epilog)
    parser.add_argument("jobs", nargs="*", metavar="JOB", default=DEFAULT)
    jobs, failed = parser.parse_args().jobs, []
    if unknown := [job for job in jobs if job not in JOBS]:
        parser.error(f"There is no job {unknown[0]}. {epilog}")
    if not (DATA / "orl").is_dir():
        parser.error(f"The data sets are not in {DATA}. Set NMFX_DATA: see docs/performance.md.")
    warnings.filterwarnings("ignore", module="sklearn")  # With its defaults it often stops at its cap.
    print(table.this_machine(), *table.HEADER, sep="\n")
    for job in jobs:
        try:
            run(job)
        except Exception:
            traceback.print_exc()
            failed.append(job)
    if failed:
        sys.exit(f"These jobs failed, and keep their old rows: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
