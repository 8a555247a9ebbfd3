"""A study made definite: every file found and checksummed, every grid expanded."""

import json
import platform
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from dtree.data.spec import DatasetSpec, stem
from dtree.errors import DtreeError
from dtree.evaluate.foreign import Foreign
from dtree.evaluate.resample import Learner
from dtree.learn.options import Options
from dtree.mistakes import Mistake, at
from dtree.report.inputs import Design, Entry
from dtree.study import code
from dtree.study.loading import Document
from dtree.study.model import Study, first_candidate
from dtree.study.records import results_among

STAGES = ("prepare", "train", "evaluate", "render", "page", "report")
MAX_CELLS = 20_000
MAX_NAME_BYTES = 200
# An algorithm's folder stands beside its dataset's files.
FILE_ENDINGS = (".html", ".json", ".md", ".npz", ".svg")


class Plan(BaseModel):
    """All but `folder`, which the study's paths start from, is the same wherever it is run."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    study: Study
    checksums: dict[str, str]
    versions: dict[str, str]
    code: dict[str, str]
    folder: Path

    @classmethod
    def from_file(cls, path: Path, overrides: Mapping[str, Any] = {}) -> Self:
        """Plan the study in a YAML file, or the one that a provenance.json records."""
        document = Document(path)
        content, folder, expected = document.content, path.absolute().parent, {}
        if isinstance(content, dict):
            if {"study", "checksums"} <= content.keys():
                content, folder, expected = content["study"], Path.cwd(), content["checksums"]
            content = content | dict(overrides)
        try:
            plan = cls.from_content(content, folder)
        except Mistake as mistake:
            raise document.locate(mistake) from None
        for name in expected:
            if plan.checksums.get(name) != expected[name]:
                raise DtreeError(f"the data of {name} is not what {path} records")
        return plan

    @classmethod
    def from_data(cls, paths: Sequence[Path], target: str | None) -> Self:
        """Plan the default algorithms on some files, or on patterns that the shell left alone."""
        found = [
            entry
            for path in paths
            for entry in DatasetSpec(path=path).located(stem(path), Path.cwd())
        ]
        found = _without_results(found)
        _check_names("datasets", [name for name, _ in found])
        chosen = {} if target is None else {"target": target}
        datasets = {name: {"path": spec.path, **chosen} for name, spec in found}
        return cls.from_content({"datasets": datasets}, Path.cwd())

    @classmethod
    def from_content(cls, content: Any, folder: Path) -> Self:
        with at(model=Study):
            study = Study.model_validate(content)
        found, checksums = [], {}
        for given, pattern in study.datasets.items():
            with at("datasets", given, "path"):
                for name, spec in _without_results(pattern.located(given, folder)):
                    if spec.path:
                        checksums[name] = _checksum(spec.path)
                        if spec.path.is_relative_to(folder):
                            spec = spec.model_copy(update={"path": spec.path.relative_to(folder)})
                    found.append((name, spec))
        _check_names("datasets", [name for name, _ in found])
        study.datasets = dict(sorted(found, key=lambda item: _natural(item[0])))
        study.algorithms = dict(sorted(study.algorithms.items(), key=lambda i: _natural(i[0])))

        plan = cls(
            study=study,
            checksums=checksums,
            versions={"python": platform.python_version(), **code.library_versions()},
            code={stage: code.stage_code(stage) for stage in STAGES},
            folder=folder,
        )
        for entry, learner in plan._expanded:
            first = first_candidate(learner)
            if isinstance(first, Foreign) and first.estimator not in plan.code:
                plan.code[first.estimator] = code.estimator_code(first)
            if entry.name.lower().endswith(FILE_ENDINGS):
                raise Mistake(("algorithms", entry.name), "a name cannot end as a file's does")
        _check_names("algorithms", [entry.name for entry in plan.design.entries])
        return plan

    @cached_property
    def _expanded(self) -> list[tuple[Entry, Learner]]:
        entries: list[tuple[Entry, Learner]] = []
        for name, algorithm in self.study.algorithms.items():
            with at("algorithms", name, model=Options):
                entries += algorithm.expand(name, self.study.seed)
            if len(entries) * len(self.study.datasets) > MAX_CELLS:
                raise Mistake((), f"datasets times algorithms is over the limit of {MAX_CELLS:,}")
        return entries

    @cached_property
    def learners(self) -> dict[str, Learner]:
        return {entry.name: learner for entry, learner in self._expanded}

    @cached_property
    def design(self) -> Design:
        entries = [entry for entry, _ in self._expanded]
        return Design(entries, self.study.evaluation, self.study.seed)

    def provenance(self) -> str:
        """The text of provenance.json, which `from_file` runs again."""
        record = self.model_dump(mode="json", exclude={"folder"}, exclude_unset=True)
        defaults = self.study.model_dump(mode="json", exclude={"datasets", "algorithms"})
        algorithms = {
            name: algorithm.model_dump(mode="json", exclude_unset=True)
            for name, algorithm in self.study.algorithms.items()
        }
        record["study"] |= defaults | {"algorithms": algorithms}
        return json.dumps(record, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def _without_results(found: list[tuple[str, DatasetSpec]]) -> list[tuple[str, DatasetSpec]]:
    results = results_among([spec.path for _, spec in found if spec.path]) if found[1:] else ()
    return [(name, spec) for name, spec in found if spec.path not in results] or found


def _checksum(path: Path) -> str:
    try:
        return code.checksum(path)
    except OSError as error:
        raise DtreeError(f"cannot read {path}: {error.strerror}") from None


def _natural(name: str) -> tuple[list[Any], str]:
    """Sorts d2 before d10."""
    parts = re.split(r"(\d{1,30})", name.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def _check_names(section: str, names: Iterable[str]) -> None:
    """Each becomes a folder, on a file system that may ignore case."""
    seen: dict[str, str] = {}
    for name in names:
        place = (section, name if name.isprintable() else repr(name))
        if not name.strip(". ") or re.search(r"[/\\\x00-\x1f]", name):
            raise Mistake(place, "a folder's name cannot be blank or all dots, or have a slash")
        try:
            size = len(name.encode(sys.getfilesystemencoding()))
        except UnicodeError:
            raise Mistake(place, "the locale cannot spell this name; set PYTHONUTF8=1") from None
        if size > MAX_NAME_BYTES:
            raise Mistake(place, f"this name is longer than {MAX_NAME_BYTES} bytes")
        folder = unicodedata.normalize("NFC", name.casefold()).strip().rstrip(".")
        if folder in seen:
            raise Mistake(place, f"this would share a folder with another entry, {seen[folder]}")
        seen[folder] = name
