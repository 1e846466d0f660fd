"""Studies: the config, the plan of runs, the runner, the run store and the experiments."""
