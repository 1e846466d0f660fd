seed: 0
datasets:
  toy:
    source: ../images
    ranks: [2]
    exclude: []
    accuracy_test: wilcoxon
    origin: own
method:
  solvers: [als]
  levels: [1]
  inits: [random]
  max_iter: 4
  tol: 0.01
sweep:
  protocols: [stopConverged]
  runs: 2
classify: {runs: 1, test_fraction: 0.25}
compress:
  images: {p: ../images/a/1.png}
  ranks: [2]
  runs: 1
  iterations: 4
  methods: [flooradapt]
  probabilities: [0.9, 0.8, 0.7]
  trials: 2
stats: {alpha: 0.05, alternative: two-sided, margin: 0.01}
