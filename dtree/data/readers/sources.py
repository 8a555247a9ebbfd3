"""Where a study's tables come from: a file, scikit-learn, OpenML or an address."""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import pandas as pd
import platformdirs

from dtree.data.limits import check_limit
from dtree.data.readers.files import read_file
from dtree.data.readers.parquet import read_parquet
from dtree.data.spec import DatasetSpec
from dtree.data.table import RawTable
from dtree.errors import DtreeError
from dtree.language import Message

OPENML = "https://www.openml.org"
SECONDS_OF_SILENCE = 30
SECONDS_IN_ALL = 1800
SECONDS_FRESH = 86_400
SECONDS_BEFORE_RETRY = 0.5
RETRIES = 3


def describe(spec: DatasetSpec) -> str:
    """The source's name, which is the same on every machine."""
    if spec.path:
        return spec.path.name
    if spec.url:
        # The rest of an address may hold a password or a token.
        address = urlsplit(spec.url)
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
    return (
        Message("scikit-learn's {name}", name=spec.sklearn)
        if spec.sklearn
        else Message("OpenML dataset {name}", name=str(spec.openml))
    )


def load(spec: DatasetSpec) -> tuple[RawTable, DatasetSpec]:
    """The table, and the entry with whatever the source itself says about its columns."""
    if spec.path:
        return read_file(spec.path, spec), spec
    if spec.url and spec.sha256:
        name = Path(urlsplit(spec.url).path).name[-100:]
        return read_file(_download(spec.url, name, "sha256", spec.sha256), spec), spec
    if spec.sklearn:
        return replace(read_parquet(_bundled(spec.sklearn), spec), declared=True), spec
    return _from_openml(spec)


def _cache() -> Path:
    return platformdirs.user_cache_path("dtree") / "data"


@contextmanager
def _storing(path: Path) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _bundled(name: str) -> bytes:
    """A bundled dataset as Parquet. It is cached, because scikit-learn is slow to import."""
    path = _cache() / f"scikit-learn-{version('scikit-learn')}-{name}.parquet"
    with suppress(OSError):
        return path.read_bytes()
    import sklearn.datasets

    bunch = getattr(sklearn.datasets, f"load_{name}")(as_frame=True)
    if "target_names" in bunch:
        classes = [str(label) for label in bunch.target_names]
        bunch.frame["target"] = pd.Categorical.from_codes(bunch.target, classes)
    data: bytes = bunch.frame.to_parquet()
    with suppress(OSError), _storing(path) as file:
        file.write(data)
    return data


def _download(url: str, name: str, algorithm: str, checksum: str) -> Path:
    """The cached copy of a file. A copy that fails its checksum is fetched again."""
    path = _cache() / checksum.lower() / f"_{name}"
    with suppress(OSError), path.open("rb") as copy:
        if hashlib.file_digest(copy, algorithm).hexdigest() == checksum.lower():
            return path
    digest = hashlib.new(algorithm)
    with _storing(path) as file:
        # Some servers call a .gz file's own compression its Content-Encoding.
        for chunk in _fetch(url, decode=not name.lower().endswith(".gz")):
            file.write(chunk)
            digest.update(chunk)
        if digest.hexdigest() != checksum.lower():
            raise DtreeError(f"the download's {algorithm} is {digest.hexdigest()}, not {checksum}")
    return path


def _fetch(url: str, decode: bool = True) -> Iterator[bytes]:
    import requests
    import urllib3

    deadline, size = time.monotonic() + SECONDS_IN_ALL, 0
    retry = urllib3.Retry(
        total=RETRIES,
        read=False,
        status_forcelist=(429, 500, 502, 503, 504),
        backoff_factor=SECONDS_BEFORE_RETRY,
        raise_on_status=False,
        retry_after_max=SECONDS_OF_SILENCE,
    )
    headers = {} if decode else {"Accept-Encoding": "identity"}
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
            response = session.get(url, headers=headers, stream=True, timeout=SECONDS_OF_SILENCE)
            with response:
                if not response.ok:
                    reason = _reason(response.raw.read(10_000, True)) or response.reason
                    raise DtreeError(f"the server answered {response.status_code} {reason}")
                while chunk := response.raw.read1(1 << 20, decode_content=decode):
                    if time.monotonic() > deadline:
                        raise DtreeError(f"the download timed out after {SECONDS_IN_ALL} seconds")
                    check_limit("bytes", size := size + len(chunk))
                    yield chunk
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise DtreeError(f"timed out: no answer for {SECONDS_OF_SILENCE} seconds") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise DtreeError(f"the download failed ({type(error).__name__})") from None


def _reason(body: bytes) -> str:
    """OpenML's own words for a refusal."""
    with suppress(ValueError, KeyError, TypeError):
        return repr(str(json.loads(body)["error"]["message"])[:200])
    return ""


def _description(number: int | None) -> dict[str, object]:
    """What OpenML says of a dataset. A cached copy serves for a day, and when a fetch fails."""
    url = f"{os.environ.get('DTREE_OPENML_URL', OPENML)}/api/v1/json/data/{number}"
    path = _cache() / hashlib.sha256(url.encode()).hexdigest() / "_description.json"
    if not path.exists() or time.time() - path.stat().st_mtime > SECONDS_FRESH:
        try:
            _parse_description(text := b"".join(_fetch(url)))
            with _storing(path) as file:
                file.write(text)
        except DtreeError:
            if not path.exists():
                raise
    return _parse_description(path.read_bytes())


def _parse_description(text: bytes) -> dict[str, object]:
    with suppress(ValueError, KeyError, TypeError):
        about = dict(json.loads(text)["data_set_description"])
        if about["url"] and bytes.fromhex(about["md5_checksum"]):
            return about
    raise DtreeError("the server's answer does not describe a dataset")


def _from_openml(spec: DatasetSpec) -> tuple[RawTable, DatasetSpec]:
    about = _description(spec.openml)
    path = _download(str(about["url"]), "data.arff", "md5", str(about["md5_checksum"]))
    table = read_file(path, spec)
    if about.get("status") == "deactivated":
        note = Message(
            "OpenML has deactivated this dataset, which often means that it has a fault."
        )
        table = replace(table, notes=(*table.notes, note))
    targets = _names(about.get("default_target_attribute"))
    if len(targets) > 1 and spec.target is None:
        raise DtreeError(f"it has the targets {', '.join(targets)}; set target")
    target = spec.target or next(iter(targets), None)
    unused = _names(about.get("row_id_attribute")) + _names(about.get("ignore_attribute"))
    wanted = {target, spec.weight, *spec.features, *spec.nominal, *spec.numeric, *spec.bins}
    ignore = (*spec.ignore, *(n for n in unused if n in table.names and n not in wanted))
    credit = spec.credit or ", ".join(_names(about.get("creator"))) or None
    return table, spec.model_copy(update={"target": target, "ignore": ignore, "credit": credit})


def _names(field: object) -> list[str]:
    """OpenML gives a list either as one or as text with commas."""
    items = field.split(",") if isinstance(field, str) else field if isinstance(field, list) else []
    return [str(item).strip(' "') for item in items if item]
