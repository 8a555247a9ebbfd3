# yaml-language-server: $schema=study.schema.json
#
# The default study. To make your own, copy this file, and run the copy with
# `dtree run my.yaml` or `snakemake --configfile my.yaml`. docs/study.md lists every key.

# Each dataset has a name and one source: path, sklearn, openml, or url with sha256.
datasets:
  watermelon:
    path: data/watermelon.csv  # relative to this file; "data/*.csv" would give one dataset per file
    target: 好瓜               # default: the column named class, target or label, else the last
    classes: [是, 否]          # the first wins a tie; default: sorted
    credit: Zhou Zhihua, Machine Learning (机器学习), watermelon data 2.0
  loan:
    path: data/loan.csv
    target: 类别
    classes: [是, 否]
    credit: Li Hang, Statistical Learning Methods (统计学习方法), loan applications
  fish:
    path: data/fish.csv
    nominal: [no surfacing, flippers]  # 0 and 1 are labels here, not amounts
    credit: The "is it a fish" teaching example
  vertebrates:
    path: data/vertebrates.csv  # its column `name` is found to be an identifier, and left out
    credit: A teaching example on the classes of vertebrates
  # These come with scikit-learn.
  iris: {sklearn: iris}
  wine: {sklearn: wine}
  breast-cancer: {sklearn: breast_cancer}
  digits: {sklearn: digits}
  diabetes: {sklearn: diabetes}  # a numeric target: algorithms that need classes skip it

# Each entry names an algorithm, which is a row of defaults, and overrides any of its options.
algorithms:
  id3: {algorithm: id3}
  c45: {algorithm: c45}
  cart: {algorithm: cart}
  compact: {algorithm: compact}  # at most 32 leaves, with size and shrinkage tuned in each fold
  cart-pruned: {algorithm: cart, prune: cost_complexity, cp: cv}
  # As the textbooks work them by hand.
  c45-unpruned: {algorithm: c45, prune: none, min_samples_leaf: 1, ties: last}
  gini-multiway: {algorithm: cart, splits: multiway}
  gini-one-vs-rest: {algorithm: cart, splits: one_vs_rest}
  # More to try:
  # depth: {algorithm: cart, grid: {max_depth: [1, 2, 4]}}  # an entry for each value
  # tuned: {algorithm: cart, tune: {max_depth: [1, 2, 4]}}  # chosen inside each fold
  # forest: {estimator: sklearn.ensemble.RandomForestClassifier, params: {n_estimators: 50}}

evaluation:
  method: leave_one_out  # or k_fold, with folds: 10 and repeats: 10
  metric: accuracy       # what ranks: balanced_accuracy, macro_f1, kappa; rmse, mae, r2

seed: 0  # for the folds, and for algorithms that draw at random
