"""A linear estimator's coefficients, to set beside a tree."""

import math
from collections.abc import Iterator

from dtree.data.schema import CLOCK, Column, Schema
from dtree.evaluate.scores import Coefficients, Term
from dtree.language import sentences, tr
from dtree.report.blocks import Block, Heading, Note, Table, Text
from dtree.report.wording import amount, listed, note

MOST_TERMS = 200


def coefficient_blocks(schema: Schema, model: Coefficients, algorithm: str) -> Iterator[Block]:
    names = [str(schema.target.values[at]) for at in model.classes]
    ratio = {"logit": [tr("odds ratio")], "log": [tr("ratio of means")], "identity": []}[model.link]
    titles = [tr("coefficient"), *ratio]
    if names[1:]:
        titles = [f"{name}: {each}" for name in names for each in titles]
    blank = [""] * len(ratio)
    rows: list[list[Text]] = [
        [tr("(intercept)"), "", *(x for each in model.intercepts for x in (amount(each), *blank))]
    ]
    last = None
    for term in model.terms[:MOST_TERMS]:
        column = schema.features[term.feature]
        cells: list[Text] = [
            x for each in term.slopes for x in (amount(each), *[_ratio(each)] * len(ratio))
        ]
        if column.kind == "nominal" and term.feature != last:
            cells = [Note(tr("reference")), *blank] * len(term.slopes)
        rows.append([column.name, _step(column, term), *cells])
        last = term.feature
    yield Heading(tr("Coefficients of {algorithm}", algorithm=algorithm))
    yield Table([tr("feature"), tr("value or step"), *titles], rows, "llr")
    yield note(sentences(_meaning(schema, model, names)))


def _step(column: Column, term: Term) -> str:
    if column.kind == "nominal":
        return tr("(missing)") if term.value is None else str(column.values[term.value])
    if column.kind == "date":
        return tr("+1 day")
    unit = column.notation.unit
    return (
        tr("+1 hour") if unit == CLOCK else "+100%" if unit == "%" else f"+1 {unit or ''}".strip()
    )


def _ratio(slope: float) -> str:
    """With enough digits that a small step's effect does not round to 1."""
    if 0 < abs(slope) < 0.01:
        return f"{math.exp(slope):.{min(2 - math.floor(math.log10(abs(slope))), 10)}f}"
    return amount(math.exp(slope)) if slope < 700 else "∞"


def _meaning(schema: Schema, model: Coefficients, names: list[str]) -> Iterator[str]:
    yield tr(
        "From a fit to all rows, in the features' own units, with the other features held fixed."
    )
    if model.reference is not None:
        classes, reference = listed(names), schema.target.values[model.reference]
        if model.link == "logit":
            yield tr(
                "The odds are those of {classes} against {reference}.",
                classes=classes,
                reference=reference,
            )
        else:
            yield tr(
                "A positive coefficient favours {classes} over {reference}.",
                classes=classes,
                reference=reference,
            )
    yield tr("They have no intervals, and a penalty would shrink them.")
    if model.link == "logit":
        yield tr("scikit-learn's LogisticRegression has one by default.")
    if len(model.terms) > MOST_TERMS:
        yield tr(
            "These are the first {most_terms} of {n_terms:,}. scores.json has all.",
            most_terms=MOST_TERMS,
            n_terms=len(model.terms),
        )
