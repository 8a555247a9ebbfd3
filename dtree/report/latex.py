"""Tables as LaTeX."""

from collections.abc import Iterable

from dtree.export.typeset import visible
from dtree.language import tr
from dtree.report.blocks import Strong, Table, Text, plain

ROWS_PER_PAGE = 38
_PREAMBLE = "% Needs the packages booktabs and graphicx; for Chinese, XeLaTeX and ctex.\n"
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
    """Floating tables that fit a page: a long one is continued, and a wide one is shrunk."""
    lines = [_PREAMBLE]
    for caption, table in tables:
        for start in range(0, len(table.rows), ROWS_PER_PAGE):
            title = tr("{caption} (Continued.)", caption=caption) if start else caption
            lines += [
                "\\begin{table}\n\\centering",
                f"\\caption{{{_text(title)}}}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                f"\\begin{{tabular}}{{{table.sides}}}\n\\toprule",
                _row(table.header),
                "\\midrule",
                *map(_row, table.rows[start : start + ROWS_PER_PAGE]),
                "\\bottomrule\n\\end{tabular}}\n\\end{table}\n",
            ]
    return "\n".join(lines)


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
            return _text(plain(text))
