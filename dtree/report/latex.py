"""Tables as LaTeX."""

from collections.abc import Iterable

from dtree.export.typeset import visible
from dtree.report.blocks import Strong, Table, Text

_PREAMBLE = "% Needs \\usepackage{booktabs}. For Chinese, use XeLaTeX with \\usepackage{ctex}.\n"
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    # After \\ or a rule, a bracket or a star would be read as an argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)


def to_latex(tables: Iterable[tuple[str, Table]]) -> str:
    """A floating table for each caption and its table."""
    return _PREAMBLE + "".join(
        "\n".join(
            [
                "\n\\begin{table}\n\\centering",
                f"\\caption{{{_text(caption)}.}}",
                f"\\begin{{tabular}}{{{table.sides}}}\n\\toprule",
                _row(table.header),
                "\\midrule",
                *map(_row, table.rows),
                "\\bottomrule\n\\end{tabular}\n\\end{table}\n",
            ]
        )
        for caption, table in tables
    )


def _row(cells: Iterable[Text]) -> str:
    return " & ".join(map(_text, cells)) + r" \\"


def _text(text: Text) -> str:
    match text:
        case str():
            return visible(text).translate(_ESCAPES).replace("--", "-{}-{}")
        case Strong(words):
            return f"\\textbf{{{_text(words)}}}"
        case tuple():
            return "".join(map(_text, text))
        case _:
            return _text(text.text)
