seed: 0
datasets:
  concepts:
    source: ../../../../data/scenes
    ranks: [5, 10, 20]
    size: [256, 256]
    classes: 10
    per_class: 48
    exclude: []
    accuracy_test: t
    origin: stand-in
  faces:
    source: ../../../../data/yaleb
    ranks: [10, 20, 30]
    size: [192, 168]
    classes: 10
    per_class: 64
    exclude: ['*Ambient*']
    accuracy_test: wilcoxon
    origin: stand-in
method:
  solvers: [als, hals]
  levels: [2, 3]
  inits: [random, QRColPivot]
  max_iter: 25
  tol: 0.01
sweep:
  protocols: [stopStandard, stopConverged, errors]
  runs: 10
classify: {runs: 10, test_fraction: 0.25}
stats: {alpha: 0.05, alternative: two-sided, margin: 0.01}
