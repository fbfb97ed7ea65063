"""From files to the statistics of one arm or of two."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from steinbound import mle
from steinbound._cli.files import Source, label_of
from steinbound._cli.files.table import quoted
from steinbound._cli.options import source_of
from steinbound._input.containers import as_data
from steinbound._input.data import Flags
from steinbound._input.rows import Rows
from steinbound.mle._models import ModelLike

# An accent may be stored with its letter or after it.
_composed = partial(normalize, "NFC")


class ReadArm(NamedTuple):
    #: The file's name, or with --by the value in that column.
    label: str
    sample: mle.Statistics
    source: Source


def read_arms(args: Namespace, model: ModelLike) -> list[ReadArm]:
    """One for each file, or the two of --by. Each file is read once, in constant memory."""
    if args.by is not None and args.other is not None:
        raise ValueError("--by splits one file into two arms, so give only one file with it")
    if args.arms and args.by is None:
        raise ValueError("--arms goes with --by")
    args.arms = args.arms and list(map(_composed, args.arms))
    if args.arms and args.arms[0] == args.arms[1]:
        raise ValueError("--arms needs two different values")
    if args.diff and (args.by is not None or args.exposure is not None):
        raise ValueError("--diff goes with neither --by nor --exposure")
    if args.file == args.other == "-":
        raise ValueError("only one of the two files can be standard input")
    paths = [args.file] if args.other is None else [args.file, args.other]
    return [arm for path in paths for arm in _read(path, args, model)]


def _read(path: str, args: Namespace, model: ModelLike) -> list[ReadArm]:
    found: dict[str, mle.Statistics] = {}
    with source_of(args, path) as source:
        each, others = _exposure(source, args.exposure)
        columns = None
        if others or args.by is not None:
            taken = [*others, *([] if args.by is None else [args.by])]
            columns = [args.column or source.spelled(None, taken), *others]
        for rows in source.chunks(columns, args.by, columns if columns and args.by else ()):
            whole = [(source.name, rows)]
            for label, part in whole if args.by is None else _split(rows, source, args, found):
                x, exposure = (*part.columns, each)[:2]
                sample = mle.statistics(x, model, exposure=exposure, workers=args.workers)
                found[label] = found[label] + sample if label in found else sample
    if args.by is None:
        return [ReadArm(source.name, found[source.name], source)]
    labels, used = args.arms or sorted(found), sum(sample.n for sample in found.values())
    if absent := [label for label in labels if label not in found]:
        raise ValueError(f"{source.name}: no row with a value has {quoted(absent[0])} in --by")
    if len(labels) < 2:
        raise ValueError(f"{source.name}: --by needs two arms, but its column has {len(labels)}")
    source.bookmark = source.bookmark._replace(used=used, dropped=source.used - used)
    return [ReadArm(label, found[label], source) for label in labels]


def _exposure(source: Source, text: str | None) -> tuple[float | None, list[str]]:
    """The number that holds for every row, or else the column."""
    if text is None:
        return None, []
    if text in source.names and len(source.names) > 1:
        return None, [text]
    try:
        number = float(text)
    except ValueError:
        return None, [text]
    if text.isdecimal() and 1 <= number <= len(source.names) != 1:
        raise ValueError(
            f"--exposure {text} could be a number or a column's position; write {text}.0 or "
            f"{quoted(source.names[int(text) - 1])}"
        )
    return number, []


def _split(
    rows: Rows, source: Source, args: Namespace, found: dict[str, mle.Statistics]
) -> Iterator[tuple[str, Rows]]:
    """The rows of each arm in one chunk. `found` has the arms that came before."""
    omit = source.options.omit
    kept = rows.kept(omit)
    batch: Any = rows.columns[0].origin.batch  # type: ignore[attr-defined]
    codes = _codes(batch.columns[-1])
    for first in np.sort(np.unique(codes, return_index=True)[1]).tolist():
        label = _composed(label_of(rows, first))
        if label in ("", "nan", *source.options.na):
            if omit:
                continue
            place = source.table.blame(
                batch, first, len(rows.columns), source.table.find(args.by), ""
            )
            raise ValueError(
                f"{source.name}: {place}names no arm; pass --nan-policy omit to drop such rows"
            )
        if args.arms and label not in args.arms:
            continue
        if label not in found and len(found) == 2:
            listed = ", ".join(map(quoted, [*found, label]))
            raise ValueError(
                f"{source.name}: the column of --by has more than two values, among them {listed}; "
                "choose two with --arms"
            )
        chosen: Flags = (codes == codes[first]) & (True if kept is None else kept)
        if chosen.any():
            yield label, rows._replace(columns=[column.only(chosen) for column in rows.columns])


def _codes(labels: Any) -> Any:
    """An array whose entries are equal where the labels are."""
    if isinstance(labels, list):
        seen: dict[str | None, int] = {}
        return np.array([seen.setdefault(label, len(seen)) for label in labels])
    if isinstance(labels, np.ndarray):
        return labels
    whole = labels.combine_chunks() if hasattr(labels, "combine_chunks") else labels
    codes = as_data(whole.dictionary_encode().indices, "--by")  # Arrow's fill_null imports pandas.
    return (
        codes.values if codes.null is None else np.where(codes.null, -1, codes.values.astype(int))
    )
