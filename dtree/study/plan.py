"""A study made definite: every file found and checksummed, every grid expanded."""

import json
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import yaml
from pydantic import ConfigDict

from dtree.data.spec import DatasetSpec, stem
from dtree.errors import DtreeError
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Learner, first_candidate
from dtree.evaluate.shared import sharing_descents
from dtree.learn.options import Options
from dtree.mistakes import Mistake, at
from dtree.report.inputs import Design, Entry
from dtree.study import HOME
from dtree.study.checksums import checksum, digest, estimator_code, script_code, versions
from dtree.study.definition import Study
from dtree.study.results import SavedPlan, results_among
from dtree.study.study_file import StudyFile

# Each stage is a rule, and a function in this file of workflow/scripts/.
STAGES = {
    **{stage: stage for stage in ("prepare", "train", "evaluate", "render", "page", "report")},
    **dict.fromkeys(("figures", "dataset_paper", "study_paper"), "paper"),
    "algorithm_page": "page",
    "evaluate_grid": "evaluate",
}
MAX_RESULTS = 20_000
MAX_NAME_BYTES = 200
# The keys that name a dataset's files, and what each adds to its name among the checksums.
FILE_KEYS = {"path": "", "test": "/test"}
# An algorithm's folder stands beside its dataset's files.
FILE_ENDINGS = (".docx", ".html", ".json", ".md", ".npz", ".pdf", ".png", ".svg")


class Source(NamedTuple):
    """All that preparing a dataset takes. Inspection leaves its result in `inspected`."""

    spec: DatasetSpec
    group: str | None
    checksums: dict[Path, str]
    inspected: Path


class Plan(SavedPlan):
    """The study's paths start from `folder`."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    study: Study
    versions: dict[str, str]
    code: dict[str, str]
    folder: Path

    @classmethod
    def from_file(
        cls, path: Path, overrides: Mapping[str, Any] = {}, language: str | None = None
    ) -> Self:
        """Plan the study in a YAML file, or the one that a provenance.json records."""
        document = StudyFile(path)
        content, folder, expected = document.content, path.absolute().parent, {}
        if isinstance(content, dict):
            if {"study", "checksums"} <= content.keys():
                content, folder, expected = content["study"], Path.cwd(), content["checksums"]
            content = content | dict(overrides)
        try:
            plan = cls.from_content(content, folder, language)
        except Mistake as mistake:
            raise document.locate(mistake) from None
        for name in expected:
            if plan.checksums.get(name) != expected[name]:
                raise DtreeError(f"the data of {name} is not what {path} records")
        return plan

    @classmethod
    def from_config(cls, config: dict[str, Any], configfiles: Sequence[str]) -> Self:
        """Plan the study that Snakemake's config holds or names."""
        if "study" in config:
            # The other keys may be those of a workflow that includes this one.
            overrides = {key: config[key] for key in config.keys() & Study.model_fields}
            return cls.from_file(Path(config["study"]), overrides)
        for file in map(Path, configfiles):
            # Read again, since Snakemake has turned labels such as `no` and `01` into other things.
            if "datasets" in config and "datasets" in (raw := yaml.safe_load(file.read_bytes())):
                return cls.from_file(file, {k: v for k, v in config.items() if v != raw.get(k)})
        if "datasets" in config or configfiles:
            return cls.from_content(config, Path.cwd())
        return cls.from_file(HOME / "config" / "config.yaml", config)

    @classmethod
    def from_data(cls, paths: Sequence[Path], language: str | None = None, **keys: object) -> Self:
        """Plan the default algorithms on some files, or on patterns that the shell left alone."""
        found = [
            entry
            for path in paths
            for entry in DatasetSpec(path=path).located(stem(path), Path.cwd())
        ]
        found = _without_results(found)
        _check_names("datasets", [name for name, _ in found])
        chosen = {key: value for key, value in keys.items() if value is not None}
        datasets = {name: {"path": spec.path, **chosen} for name, spec in found}
        return cls.from_content({"datasets": datasets}, Path.cwd(), language)

    @classmethod
    def from_content(cls, content: Any, folder: Path, language: str | None = None) -> Self:
        """The command line's `language` replaces the study's."""
        with at(model=Study):
            study = Study.model_validate(content)
        if language:
            study.report = study.report.model_copy(update={"language": language})
        checksums, study.datasets = {}, _located(study.datasets, folder)
        for name, spec in study.datasets.items():
            for key, suffix in FILE_KEYS.items():
                if file := getattr(spec, key):
                    with at("datasets", name, key):
                        checksums[name + suffix] = checksum(file)
                    if file.is_relative_to(folder):
                        spec = spec.model_copy(update={key: file.relative_to(folder)})
            study.datasets[name] = spec

        code = {stage: script_code(name) for stage, name in STAGES.items()}
        plan = cls(study=study, checksums=checksums, versions=versions(), code=code, folder=folder)
        for first in map(first_candidate, plan.learners.values()):
            if isinstance(first, Estimator) and first.estimator not in plan.code:
                plan.code[first.estimator] = estimator_code(first)
        names = [*(entry.name for entry in plan.design.entries), *plan.grids]
        for name in names:
            if name.lower().endswith(FILE_ENDINGS):
                raise Mistake(("algorithms", name), "a name cannot end as a file's does")
        _check_names("algorithms", names)
        return plan

    @cached_property
    def _expanded(self) -> list[tuple[Entry, Learner]]:
        entries: list[tuple[Entry, Learner]] = []
        for name, algorithm in self.study.algorithms.items():
            with at("algorithms", name, model=Options):
                entries += algorithm.expand(name, self.study)
            if len(entries) * len(self.study.datasets) > MAX_RESULTS:
                raise Mistake((), f"datasets times algorithms is over the limit of {MAX_RESULTS:,}")
        return entries

    @cached_property
    def learners(self) -> dict[str, Learner]:
        return {entry.name: learner for entry, learner in self._expanded}

    @cached_property
    def design(self) -> Design:
        entries = [entry for entry, _ in self._expanded]
        study = self.study
        return Design(entries, study.evaluation, study.seed, study.report.language, self.versions)

    @cached_property
    def grids(self) -> dict[str, dict[str, Options]]:
        """By grid, those of its entries that can share a descent with another."""
        grids = defaultdict[str, dict[str, Learner]](dict)
        for entry, learner in self._expanded:
            if entry.grid and self.design.evaluation_of(entry.name).method == "leave_one_out":
                grids[entry.grid][entry.name] = learner
        return {name: trees for name, each in grids.items() if (trees := sharing_descents(each))}

    @property
    def unreadable(self) -> dict[str, str]:
        return {name: info.failure for name, info in self.infos.items() if info.failure}

    @property
    def lines(self) -> dict[str, list[str]]:
        return {name: info.lines for name, info in self.infos.items()}

    def has_tree(self, name: str) -> bool:
        learner = self.learners.get(name)
        return isinstance(first_candidate(learner), Options) if learner else name in self.grids

    def source(self, name: str) -> Source:
        spec = self.study.datasets[name]
        files = {key: self.folder / file for key in FILE_KEYS if (file := getattr(spec, key))}
        checksums = {file: self.checksums[name + FILE_KEYS[key]] for key, file in files.items()}
        # The page adds the study's credit, so that a change to it trains nothing again.
        spec = spec.model_copy(update={**files, "credit": None})
        return Source(spec, self.study.evaluation.group, checksums, self.scratch / f"{name}.npz")

    def source_key(self, name: str) -> str:
        """Where the files lie plays no part."""
        spec, group, checksums, _ = self.source(name)
        files = [(file.name, checksum) for file, checksum in checksums.items()]
        settings = spec.model_dump(exclude=set(FILE_KEYS))
        return digest(name, settings, group, files, self.versions, self.code["prepare"])

    def as_json(self) -> bytes:
        return self.model_dump_json(exclude_unset=True).encode()

    def provenance(self) -> str:
        """The text of provenance.json, which `from_file` runs again."""
        study = self.study.model_dump(mode="json")
        for section in ("datasets", "algorithms"):
            entries = getattr(self.study, section).items()
            study[section] = {n: e.model_dump(mode="json", exclude_unset=True) for n, e in entries}
        record = {"study": study, **self.model_dump(include={"checksums", "versions", "code"})}
        return json.dumps(record, indent=2, ensure_ascii=False) + "\n"


def _located(entries: Mapping[str, DatasetSpec], folder: Path) -> dict[str, DatasetSpec]:
    """Patterns give a dataset for each file, but for one that has its own entry by that name."""
    found = []
    for given, entry in entries.items():
        with at("datasets", given, "path"):
            files = sorted(_without_results(entry.located(given, folder)), key=_natural)
        found += [(name, spec, name == given) for name, spec in files]
    named = {(name, spec.path) for name, spec, is_named in found if is_named}
    kept = [(n, spec) for n, spec, is_named in found if is_named or (n, spec.path) not in named]
    _check_names("datasets", [name for name, _ in kept])
    return dict(kept)


def _without_results(found: list[tuple[str, DatasetSpec]]) -> list[tuple[str, DatasetSpec]]:
    results = results_among([spec.path for _, spec in found if spec.path]) if found[1:] else ()
    return [(name, spec) for name, spec in found if spec.path not in results] or found


def _natural(found: tuple[str, DatasetSpec]) -> str:
    """Sorts d2 before d10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), found[0].casefold())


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
