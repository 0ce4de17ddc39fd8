"""Views from the columns of a data frame: anything with `columns` that a name indexes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._cells import as_array, as_numbers, as_text, holds_text
from ._rows import Layout, View


def is_frame(cells: object) -> bool:
    return hasattr(cells, "columns")


def has_names(frame: Any) -> bool:
    return any(isinstance(column, str) for column in frame.columns)


def _columns(frame: Any) -> list[Any]:
    columns = list(frame.columns)
    if not columns or len(set(columns)) < len(columns):
        raise ValueError("a data frame needs columns, each with a name of its own")
    return columns


def _numbers(frame: Any, column: object) -> Any:
    try:
        return as_numbers(as_array(frame[column]).reshape(-1, 1))
    except (TypeError, ValueError) as error:
        raise ValueError(f"the column {column!r}: {error}") from None


def _view(frame: Any, name: str, columns: Sequence[Any], is_text: bool) -> View:
    names = [str(column) for column in columns] if has_names(frame) else []
    if is_text:
        return View(name, as_text([frame[column] for column in columns]), names)
    numbers = np.asarray(frame[list(columns)])
    if numbers.dtype.kind not in "biuf":
        numbers = np.hstack([_numbers(frame, column) for column in columns])
    return View(name, as_numbers(numbers), names)


def split(frame: Any, join_text: bool) -> list[View]:
    """A view for each column of text, or one for them all; then a view of the other columns."""
    is_text = {column: holds_text(frame[column]) for column in _columns(frame)}
    texts = [column for column in is_text if is_text[column]]
    numbers = [column for column in is_text if not is_text[column]]
    groups = [texts] if join_text and texts else [[column] for column in texts]
    views = [_view(frame, "+".join(map(str, group))[:200], group, True) for group in groups]
    return [*views, _view(frame, "features", numbers, False)] if numbers else views


def whole(frame: Any, name: str) -> View:
    views = split(frame, join_text=True)
    if len(views) > 1:
        raise ValueError(f"the view {name} has both text and numbers: make them two views")
    return views[0]._replace(name=name)


def pick(frame: Any, layout: Layout) -> View:
    """Finds a model's columns by name, in any case, as the command does."""
    known = {str(column): column for column in _columns(frame)}
    folded = {name.casefold(): column for name, column in known.items()}
    columns = [known.get(name, folded.get(name.casefold())) for name in layout.columns]
    if None in columns:
        lacking = layout.columns[columns.index(None)]
        raise ValueError(f"X has no column {lacking!r}, which the view {layout.name} needs")
    return _view(frame, layout.name, columns, not layout.width)._replace(columns=())
