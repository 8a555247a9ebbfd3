# A dtree study. Run it with: dtree run study.yaml
# For completion in an editor, run `dtree schema > study.schema.json` and begin this file with
# the comment `yaml-language-server: $schema=study.schema.json`.

datasets:
  iris: {sklearn: iris}
  wine: {sklearn: wine}
  # mine:
  #   path: data/mine.csv    # relative to this file; also .tsv, .xlsx, .parquet, .arff, .gz ...
  #   target: outcome        # default: the column named class, target or label, else the last
  #   ignore: [notes]        # columns to leave out
  #   nominal: [postcode]    # labels that look like numbers
  # uci: {path: "uci/*.arff"}  # a pattern gives one dataset for each file

algorithms:
  id3: {algorithm: id3}
  c45: {algorithm: c45}
  cart: {algorithm: cart}
  compact: {algorithm: compact}  # at most 32 leaves, with size and shrinkage tuned in each fold
  # cart-pruned: {algorithm: cart, prune: cost_complexity, cp: cv}
  # depth: {algorithm: cart, grid: {max_depth: [1, 2, 4]}}  # an entry for each value
  # tuned: {algorithm: cart, tune: {max_depth: [1, 2, 4]}}  # chosen inside each fold
  # forest: {estimator: sklearn.ensemble.RandomForestClassifier, params: {n_estimators: 50}}

evaluation:
  method: leave_one_out  # or k_fold, with folds: 10 and repeats: 10
  metric: accuracy       # what ranks: balanced_accuracy, macro_f1, kappa; rmse, mae, r2

# report: {language: zh, formats: [docx], figures: [png, pdf]}

seed: 0
