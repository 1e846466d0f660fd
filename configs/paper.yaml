# yaml-language-server: $schema=study.schema.json
# Both papers' grids on their own data. Paths are under $NMFX_DATA, else ./data: see data/README.md.
seed: 0

datasets:
  concepts:
    source: uw-concepts
    origin: paper
    size: [240, 320]
    classes: [cambridge, campusinfall, cannonbeach, cherries, columbiagorge,
              football, greenlake, sanjuans, springflowers, yellowstone]
    per_class: 48
    ranks: [5, 10, 20]
    accuracy_test: t
  faces:
    source: yaleb-full
    origin: paper
    size: [120, 160]
    classes: 10
    per_class: 384
    exclude: ["*Ambient*"]
    ranks: [10, 20, 30]
    accuracy_test: wilcoxon

method: {solvers: [als], levels: [2, 3], inits: [random, QRColPivot], max_iter: 25, tol: 0.01}
sweep: {protocols: [stopStandard, stopConverged, errors], runs: 100}
classify: {runs: 100, test_fraction: 0.25}

compress:
  images: {barbara: images/barbara.png, peppers: images/peppers.png}
  ranks: [10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60]
  runs: 50
  iterations: 500
  probabilities: [0.9, 0.8, 0.7]
  trials: 2

stats: {alpha: 0.05, alternative: two-sided}
