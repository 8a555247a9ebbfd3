"""The `dtree` command. Each subcommand imports what it needs, so that --help answers at once."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from dtree.errors import DtreeError
from dtree.export.exporters import DIALECTS, FIGURES, FORMATS
from dtree.study import collect_garbage_rarely

STUDY_ENDINGS = (".yaml", ".yml", ".json")
DATASET_OPTIONS = {
    "target": ("NAME", "the data files' column to predict"),
    "positive": ("CLASS", "of two classes, the one that sensitivity and the ROC curve are about"),
    "group": ("NAME", "a column, such as a patient's key, whose rows stay together"),
    "test": ("FILE", "other rows, which each algorithm scores once"),
}
READING_OPTIONS = {
    "encoding": "the text encoding, such as gbk",
    "sheet": "the workbook's sheet, by name or number",
    "delimiter": "the character between cells",
    "header": "the line that names the columns, or false",
    "data_line": "the line of the first row of data",
    "row_names": "where a name is lacking: true if it is the first column's, else false",
    "decimal": "the decimal mark",
    "day_first": "true if 01/02/2024 is the first of February, else false",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    cut = words.index("--") if words[:1] == ["run"] and "--" in words else len(words)
    arguments = _parser().parse_args(words[:cut])
    arguments.snakemake = words[cut + 1 :]
    collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(arguments.command(arguments) or 0)
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (DtreeError, OSError) as error:
        print(f"dtree: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dtree",
        description="Decision-tree studies: ID3, C4.5 and CART, exact leave-one-out, and a report.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="run a study, or id3, c45, cart and compact on data files",
        epilog="Whatever follows -- goes to Snakemake, as in: dtree run study.yaml -- --cores 4",
    )
    run.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a study, or data files")
    for name, (metavar, meaning) in DATASET_OPTIONS.items():
        run.add_argument(f"--{name}", metavar=metavar, help=meaning)
    run.add_argument("--out", type=Path, default="results", metavar="DIR", help="default: results")
    run.add_argument("--language", choices=["en", "zh"], help="of the report; zh is Chinese")
    run.set_defaults(command=_run)

    init = commands.add_parser("init", help="write a commented study to start from")
    init.add_argument("file", nargs="?", type=Path, default="study.yaml", metavar="FILE")
    init.set_defaults(command=_init)

    schema = commands.add_parser("schema", help="print the JSON Schema of a study, for editors")
    schema.set_defaults(command=_schema)

    predict = commands.add_parser("predict", help="apply a saved tree to a file, and print CSV")
    predict.add_argument("tree", type=Path, metavar="TREE.json")
    predict.add_argument("data", metavar="DATA", help="a file, or - for text on standard input")
    predict.add_argument("--explain", action="store_true", help="add each row's path in the tree")
    predict.add_argument(
        "--keep", action="append", default=[], metavar="NAME", help="copy a column, such as an id"
    )
    predict.add_argument(
        "--positive", metavar="CLASS", help="for the scores, if the file has the target"
    )
    reading = predict.add_argument_group("where the file leaves doubt")
    for name, meaning in READING_OPTIONS.items():
        reading.add_argument(f"--{name.replace('_', '-')}", help=meaning)
    reading.add_argument(
        "--missing-values", action="append", default=[], metavar="WORD", help="a missing value"
    )
    predict.set_defaults(command=_predict)

    export = commands.add_parser("export", help="write a saved tree as text, code or a figure")
    export.add_argument("tree", type=Path, metavar="TREE.json")
    export.add_argument(
        "--to", choices=[*FORMATS, *FIGURES], help="default: the ending of --out, else text"
    )
    export.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    export.add_argument(
        "--dialect", choices=list(DIALECTS), help="of SQL; default: what SQLite and DuckDB share"
    )
    export.add_argument(
        "--language", choices=["en", "zh"], default="en", help="of a figure's own words"
    )
    export.set_defaults(command=_export)
    return parser


def _run(arguments: argparse.Namespace) -> int:
    from dtree.study.workers import start_server

    if not arguments.out.is_dir():
        # There is work to do, so its libraries load while the study is read.
        start_server()

    from dtree.language import in_language
    from dtree.study.launch import launch
    from dtree.study.plan import Plan

    files, keys = arguments.files, {key: getattr(arguments, key) for key in DATASET_OPTIONS}
    if folder := next(filter(Path.is_dir, files), None):
        raise DtreeError(f"{folder} is a folder; name the files in it, as in {folder / '*.csv'}")
    if not any(file.suffix.lower() in STUDY_ENDINGS for file in files):
        plan = Plan.from_data(files, arguments.language, **keys)
    elif len(files) > 1:
        raise DtreeError("give one study, or only data files")
    elif key := next((key for key, value in keys.items() if value is not None), None):
        raise DtreeError(f"--{key} goes with data files; in a study, give each dataset that key")
    else:
        plan = Plan.from_file(files[0], language=arguments.language)
    with in_language(plan.design.language):
        return launch(plan, arguments.out, arguments.snakemake)


def _init(arguments: argparse.Namespace) -> None:
    starter = Path(__file__).parent / "study" / "starter.yaml"
    if arguments.file.suffix.lower() not in (".yaml", ".yml"):
        raise DtreeError(f"{arguments.file} must end in .yaml")
    try:
        with arguments.file.open("xb") as file:
            file.write(starter.read_bytes())
    except FileExistsError:
        raise DtreeError(f"{arguments.file} exists; give another name") from None
    print(f"Wrote {arguments.file}. Run it with: dtree run {arguments.file}")


def _schema(_: argparse.Namespace) -> None:
    from dtree.study.definition import json_schema

    print(json_schema(), end="")


def _predict(arguments: argparse.Namespace) -> None:
    from dtree.data.spec import Reading
    from dtree.mistakes import at
    from dtree.predict_file import predict_file

    with at():
        keys = (*READING_OPTIONS, "missing_values")
        reading = Reading(**{key: getattr(arguments, key) for key in keys})
    notes = predict_file(
        arguments.tree,
        Path("/dev/stdin" if arguments.data == "-" else arguments.data),
        sys.stdout.buffer,
        explain=arguments.explain,
        keep=arguments.keep,
        reading=reading,
        positive=arguments.positive,
    )
    for note in notes:
        print(f"dtree: {note}", file=sys.stderr)


def _export(arguments: argparse.Namespace) -> None:
    from dtree.export.exporters import export
    from dtree.tree.storage import load_tree

    tree, out = load_tree(arguments.tree), arguments.out
    ending = out.suffix.lower().removeprefix(".") if out else ""
    to = arguments.to or (ending if ending in (*FORMATS, *FIGURES) else "text")
    if out and out.exists() and out.samefile(arguments.tree):
        raise DtreeError(f"--out {out} would replace the tree itself")
    if not out and to in ("png", "pdf") and sys.stdout.isatty():
        raise DtreeError(f"a {to.upper()} figure needs a file: add --out tree.{to}")
    if to in FIGURES:
        from dtree.language import in_language
        from dtree.report.paper import tree_figure

        with in_language(arguments.language):
            written = tree_figure(tree, to, arguments.dialect)
    else:
        written = export(tree, to, arguments.dialect).encode()
    (out.write_bytes if out else sys.stdout.buffer.write)(written)
