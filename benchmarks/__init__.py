"""nmfx beside its peers. `make bench` runs the jobs; see docs/performance.md."""
