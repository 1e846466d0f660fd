"""nmfx beside its peers. Run one with `python -m benchmarks.NAME`; see docs/performance.md."""
