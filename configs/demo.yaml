# yaml-language-server: $schema=study.schema.json
# A small study on sample data, made from the photographs that come with scikit-image.
# It shows how nmfx works. It says nothing about what the papers found.
seed: 0

datasets:
  concepts:
    source: sample:scenes  # varied crops of five photographs
    ranks: [3, 6]
    accuracy_test: t
  faces:
    source: sample:faces  # five views of one portrait, under varied light
    ranks: [3, 6]

method: {solvers: [als], levels: [2, 3], inits: [random, QRColPivot], max_iter: 25, tol: 0.01}
sweep: {protocols: [stopStandard, stopConverged, errors], runs: 5}
classify: {runs: 10, test_fraction: 0.25}

compress:
  images: {astronaut: "sample:astronaut", camera: "sample:camera"}
  ranks: [10, 15, 20]
  runs: 5
  iterations: 200

stats: {alpha: 0.05, alternative: two-sided}
