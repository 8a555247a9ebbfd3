"""The study's methods as a paper would state them, from the settings and from what was done."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import cast

from dtree.data.schema import Task
from dtree.evaluate.compare import ALPHA
from dtree.evaluate.settings import METRICS
from dtree.export.phrases import number_label
from dtree.language import ngettext, sentences, tr
from dtree.learn.options import ALGORITHMS, Options
from dtree.learn.select.tuning import N_FOLDS, N_FOLDS_FOR_CP
from dtree.report.blocks import Block, Paragraph
from dtree.report.conclusions import fold_pairs
from dtree.report.inputs import Design, Entry, Summary
from dtree.report.wording import listed, method_text, note, repeated, settings_text

MOST_DESCRIBED, MOST_COSTS = 8, 12
REFERENCES = {
    "id3": "Quinlan JR. Induction of decision trees. Machine Learning. 1986;1(1):81–106.",
    "c45": "Quinlan JR. C4.5: Programs for Machine Learning. Morgan Kaufmann; 1993.",
    "cart": "Breiman L, Friedman JH, Olshen RA, Stone CJ. Classification and Regression Trees. "
    "Wadsworth; 1984.",
    "shrinkage": "Agarwal A, Tan YS, Ronen O, Singh C, Yu B. Hierarchical shrinkage: improving the "
    "accuracy and interpretability of tree-based models. Proceedings of ICML, "
    "PMLR. 2022;162:111–135.",
    "sklearn": "Pedregosa F, et al. Scikit-learn: machine learning in Python. Journal of Machine "
    "Learning Research. 2011;12:2825–2830.",
    "mover": "Zou GY, Donner A. Construction of confidence limits about effect measures: a general "
    "approach. Statistics in Medicine. 2008;27(10):1693–1702.",
    "t_test": "Nadeau C, Bengio Y. Inference for the generalization error. Machine Learning. "
    "2003;52(3):239–281.",
    "ranks": "Demšar J. Statistical comparisons of classifiers over multiple data sets. Journal of "
    "Machine Learning Research. 2006;7:1–30.",
    "holm": "Holm S. A simple sequentially rejective multiple test procedure. Scandinavian Journal "
    "of Statistics. 1979;6(2):65–70.",
}
FAMILIES = {"id3": "ID3", "c45": "C4.5", "cart": "CART", "compact": "CART"}


class _Citations(dict[str, str]):
    """Each reference gets its number when it is first cited."""

    def __missing__(self, key: str) -> str:
        return self.setdefault(key, f"[{len(self) + 1}]")


def methods(summaries: Sequence[Summary], design: Design) -> Iterator[Block]:
    if not (used := [each for each in summaries if not each.failure]):
        return
    cite = _Citations()
    yield Paragraph(sentences([*_data(used), *_algorithms(used, design, cite)]))
    yield Paragraph(
        sentences(
            [*_evaluation(used, design), *_inference(used, design, cite), _software(design, cite)]
        )
    )
    yield from (note(f"{number} {REFERENCES[key]}") for key, number in cite.items())


def _data(used: Sequence[Summary]) -> Iterator[str]:
    if len(used) > MOST_DESCRIBED:
        rows, features = sorted(each.rows for each in used), sorted(each.features for each in used)
        yield tr(
            "We analysed {n:,} datasets, of {rows[0]:,} to {rows[1]:,} rows and {features[0]:,} to "
            "{features[1]:,} features.",
            n=len(used),
            rows=(rows[0], rows[-1]),
            features=(features[0], features[-1]),
        )
    else:
        datasets = listed([*map(_dataset, used)], MOST_DESCRIBED)
        yield tr("We analysed {datasets}.", datasets=datasets)
    if names := [each.name for each in used if each.costs]:
        yield tr(
            "On {names}, the costs of mistakes guided the trees' splits and pruning, and each "
            "prediction was the class of least expected cost.",
            names=listed(names),
        )
    if len(used) <= MOST_DESCRIBED:
        yield from (_costs(each) for each in used if each.mistake_costs)


def _costs(summary: Summary) -> str:
    costs = [
        tr(
            "predicting “{predicted}” for “{actual}” cost {cost}",
            predicted=predicted,
            actual=actual,
            cost=number_label(cost),
        )
        for actual, predicted, cost in summary.mistake_costs
    ]
    return tr(
        "On {name}, {costs}; any other mistake cost 1.",
        name=summary.name,
        costs=listed(costs, MOST_COSTS),
    )


def _dataset(summary: Summary) -> str:
    name, target = summary.name, summary.target
    rows, features = (
        ngettext("{n:,} row", "{n:,} rows", summary.rows),
        ngettext("{n:,} feature", "{n:,} features", summary.features),
    )
    if summary.task == "regression":
        return tr(
            "{name} ({rows}, {features}; numeric target “{target}”)",
            name=name,
            rows=rows,
            features=features,
            target=target,
        )
    classes = ngettext("{n:,} class", "{n:,} classes", summary.classes)
    return tr(
        "{name} ({rows}, {features}; target “{target}”, with {classes})",
        name=name,
        rows=rows,
        features=features,
        target=target,
        classes=classes,
    )


def _algorithms(used: Sequence[Summary], design: Design, cite: _Citations) -> Iterator[str]:
    tasks: dict[str, set[Task]] = defaultdict(set)
    for summary in used:
        for score in summary.scores:
            tasks[score.algorithm] |= {summary.task} if score.status == "ok" else set()
    families: dict[str, list[Entry]] = defaultdict(list)
    for entry in design.entries:
        if tasks[entry.name]:
            families[entry.grid or entry.name].append(entry)
    for name, entries in families.items():
        done = {task for entry in entries for task in tasks[entry.name]}
        yield from _algorithm(name, entries, done, cite)
    if any(each.has_missing for each in used):
        yield from _missing_values(families)
    if any("estimator" in entries[0].settings for entries in families.values()):
        yield tr(
            "For models other than our trees, nominal features were one-hot encoded, and "
            "numbers had missing values replaced by the median and, where the model "
            "allowed, were standardised, all within each training set."
        )


def _missing_values(families: Mapping[str, Sequence[Entry]]) -> Iterator[str]:
    names = defaultdict(list)
    for name, entries in families.items():
        names[frozenset(map(_missing_method, entries))].append(name)
    if alike := names[frozenset(["surrogate"])]:
        yield tr(
            "In {names}, a row with a missing value followed surrogate splits.",
            names=listed(alike, MOST_DESCRIBED),
        )
    if alike := names[frozenset(["fractional"])]:
        yield tr(
            "In {names}, a row with a missing value was divided among the branches.",
            names=listed(alike, MOST_DESCRIBED),
        )


def _missing_method(entry: Entry) -> str | None:
    """None for an estimator, and where tuning may change it."""
    deciding = {"algorithm", "splits", "missing"}
    tune = cast("Mapping[str, object]", entry.settings.get("tune", {}))
    if "estimator" in entry.settings or deciding & tune.keys():
        return None
    own = {key: value for key, value in entry.settings.items() if key in deciding}
    return Options.model_validate({"algorithm": entry.grid or entry.name} | own).missing


def _algorithm(
    name: str, entries: Sequence[Entry], tasks: Collection[Task], cite: _Citations
) -> Iterator[str]:
    """One algorithm, or the entries of one grid."""
    point = entries[0].point
    fixed = {key: value for key, value in entries[0].settings.items() if key not in point}
    tune = cast("dict[str, object]", fixed.pop("tune", {}))
    folds = fixed.pop("tune_folds", None) or (
        N_FOLDS_FOR_CP if fixed.get("cp") == "cv" else N_FOLDS
    )
    if estimator := fixed.pop("estimator", None):
        fixed = cast("dict[str, object]", fixed.get("params", {}))
        yield tr("The model {name} was {estimator}.", name=name, estimator=estimator)
    elif "algorithm" in {*point, *tune}:
        yield tr("The tree {name} was grown by several algorithms.", name=name)
    else:
        kind = str(fixed.pop("algorithm", name))
        defaults = {key: field.default for key, field in Options.model_fields.items()}
        defaults |= {"shrinkage": "cv"} if kind == "compact" else {}
        options = defaults | ALGORITHMS[kind] | fixed | dict.fromkeys([*point, *tune])
        yield from _tree(name, kind, options | {"tune_folds": folds}, tasks, cite)
        described = ("criterion", "prune", "cp", "confidence") if options["prune"] else ()
        fixed = {key: value for key, value in fixed.items() if key not in described}
    if fixed:
        settings = settings_text(fixed)
        yield tr("It had the settings {settings}.", settings=settings)
    if point:
        values = {
            key: list({repr(e.point[key]): e.point[key] for e in entries}.values()) for key in point
        }
        settings = settings_text(values)
        yield tr("It was scored separately at each of {settings}.", settings=settings)
    if tune:
        settings = settings_text(tune)
        yield tr(
            "It was tuned over {settings}, by {folds}-fold cross-validation within each "
            "training set.",
            settings=settings,
            folds=folds,
        )


def _tree(
    name: str, kind: str, options: Mapping[str, object], tasks: Collection[Task], cite: _Citations
) -> Iterator[str]:
    """An option that varies, in a grid or in tuning, is None."""
    fields = {
        "name": name,
        "family": FAMILIES[kind],
        "reference": cite["cart" if kind == "compact" else kind],
    }
    if traits := listed([*_criteria(options["criterion"], tasks), *_pruning(options)]):
        yield tr(
            "The tree {name} was grown by {family} {reference}, with {traits}.",
            traits=traits,
            **fields,
        )
    else:
        yield tr("The tree {name} was grown by {family} {reference}.", **fields)
    if kind == "compact":
        yield tr(
            "Its number of leaves was chosen by {folds}-fold cross-validation within each training "
            "set, with a penalty for size.",
            folds=options["tune_folds"],
        )
    if options["shrinkage"] == "cv":
        yield tr("So was its hierarchical shrinkage {reference}.", reference=cite["shrinkage"])
    elif options["shrinkage"]:
        yield tr(
            "Its estimates had hierarchical shrinkage {reference}.", reference=cite["shrinkage"]
        )
    if options["cp"] == "cv":
        yield tr(
            "Its complexity parameter was chosen by {folds}-fold cross-validation within each "
            "training set.",
            folds=options["tune_folds"],
        )


def _criteria(criterion: object, tasks: Collection[Task]) -> Iterator[str]:
    if criterion and "classification" in tasks:
        yield {
            "gain": tr("splits by information gain"),
            "gain_ratio": tr("splits by gain ratio"),
            "gini": tr("splits by the Gini index"),
        }[str(criterion)]
    if criterion and "regression" in tasks:
        yield tr("regression splits by squared error")


def _pruning(chosen: Mapping[str, object]) -> Iterator[str]:
    confidence, cp, most = chosen["confidence"], chosen["cp"], chosen["max_leaf_nodes"]
    if most:
        yield tr("best-first growth to at most {most} leaves", most=most)
    match chosen["prune"]:
        case "none" if not most:
            yield tr("no pruning")
        case "collapse":
            yield tr("removal of subtrees that corrected no training row")
        case "error_based":
            yield (
                tr("error-based pruning at confidence {confidence}", confidence=confidence)
                if confidence
                else tr("error-based pruning")
            )
        case "cost_complexity":
            yield (
                tr("cost-complexity pruning")
                if cp in (None, "cv")
                else tr("cost-complexity pruning at cp = {cp}", cp=cp)
            )
        case "reduced_error":
            yield tr("reduced-error pruning")


def _evaluation(used: Sequence[Summary], design: Design) -> Iterator[str]:
    evaluation, method = design.evaluation, method_text(design.evaluation)
    measured = [score.measured for each in used for score in each.scores if score.status == "ok"]
    if evaluation.method == "leave_one_out":
        yield tr(
            "Performance was estimated by exact {method}, with all pruning and tuning "
            "repeated without the held-out rows.",
            method=method,
        )
    else:
        yield tr(
            "Performance was estimated by {method}, with the same folds for every "
            "algorithm, stratified where there were classes.",
            method=method,
        )
    for name, own in design.own_evaluations.items():
        yield tr("For {name} it was estimated by {method}.", name=name, method=method_text(own))
    for group in dict.fromkeys(each.group for each in used if each.group):
        yield tr(
            "On {names}, rows with the same “{group}” were always held out together.",
            names=listed([each.name for each in used if each.group == group]),
            group=group,
        )
    titles = listed(list(dict.fromkeys(METRICS[design.metric_on(each)].title for each in used)))
    yield tr(
        "Metrics were computed from the pooled held-out predictions, and algorithms "
        "were ranked by {titles}.",
        titles=titles,
    )
    if len(used) == 1 and used[0].positive:
        yield tr("The positive class was “{positive}”.", positive=used[0].positive)
    plans = sorted({(each.auc_repeats, each.auc_folds) for each in measured if each.auc_folds})
    if len(plans) == 1:
        folds = repeated(*plans[0])
        yield tr(
            "AUC was the mean over {folds} stratified folds, since pooling biases it.", folds=folds
        )
    elif plans:
        yield tr("AUC was the mean over stratified folds, since pooling biases it.")
    yield tr("The baseline always gave one answer, and was scored on all rows.")
    if names := [each.name for each in used if any(s.measured.test for s in each.scores)]:
        yield tr(
            "On {names}, each model was also fitted to all rows and scored once on a "
            "separate test set.",
            names=listed(names),
        )


def _inference(used: Sequence[Summary], design: Design, cite: _Citations) -> Iterator[str]:
    with_intervals = [sum(bool(s.measured.intervals) for s in each.scores) for each in used]
    if any(with_intervals):
        yield tr(
            "The 95% confidence intervals came from repeating the evaluation within "
            "disjoint random blocks of the rows, and taking the variance from the spread "
            "of the blocks' scores."
        )
    if max(with_intervals) > 1:
        reference = cite["mover"]
        yield tr(
            "Intervals for differences between algorithms used the method of variance "
            "estimates recovery {reference}, with no correction for multiplicity.",
            reference=reference,
        )
    if any(fold_pairs(each, design) for each in used):
        reference, holm = cite["t_test"], cite["holm"]
        yield tr(
            "Pairs of algorithms were tested over the folds by corrected resampled t "
            "tests {reference} with Holm's correction {holm}.",
            reference=reference,
            holm=holm,
        )
    tasks = Counter(each.task for each in used if len(each.values(design.metric_on(each))) > 1)
    if max(tasks.values(), default=0) > 1:
        reference, holm = cite["ranks"], cite["holm"]
        yield tr(
            "Over datasets, algorithms were compared by Friedman's test and pairwise "
            "Wilcoxon signed-rank tests {reference}, with Holm's correction {holm} at "
            "the {alpha:.0%} level.",
            reference=reference,
            holm=holm,
            alpha=ALPHA,
        )
    if any(score.leaves for each in used for score in each.scores):
        yield (
            tr(
                "The recommended tree was the smallest within one standard error of the best "
                "tree's score."
            )
            if any(with_intervals)
            else tr("The recommended tree was the smallest of those with the best score.")
        )
        yield tr("Trees are shown as fitted to all rows.")


def _software(design: Design, cite: _Citations) -> str:
    names = {
        "dtree": "dtree",
        "python": "Python",
        "numpy": "NumPy",
        "numba": "Numba",
        "scipy": "SciPy",
    }
    programs = [f"{title} {design.versions.get(key, '')}".strip() for key, title in names.items()]
    if any("estimator" in entry.settings for entry in design.entries):
        programs.append(
            " ".join(["scikit-learn", design.versions.get("scikit-learn", ""), cite["sklearn"]])
        )
    software = listed(programs, len(programs))
    return tr(
        "The analysis used {software}, with the random seed {seed}.",
        software=software,
        seed=design.seed,
    )
