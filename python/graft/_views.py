"""Several views as one object that scikit-learn can split by rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from ._cells import as_array


def _indexable(view: Any) -> Any:
    if scipy.sparse.issparse(view):
        return view.tocsr()
    return view if view is None or hasattr(view, "shape") else as_array(view)


def _take(view: Any, rows: NDArray[np.intp]) -> Any:
    return None if view is None else getattr(view, "iloc", view)[rows]


class Views:
    """A list or dict of views, for `GridSearchCV` and whatever else takes some of the rows.

    A view that is None is missing from every row. `absent` has a mask, for any view, of the rows
    that lack it, under the view's key or its position in the list.
    """

    def __init__(
        self,
        views: Mapping[str, Any] | Sequence[Any],
        absent: Mapping[Any, ArrayLike] | None = None,
    ) -> None:
        self.is_named = isinstance(views, Mapping)
        items = views.items() if isinstance(views, Mapping) else enumerate(views)
        self.views: dict[Any, Any] = {key: _indexable(view) for key, view in items}
        self.absent = {key: np.asarray(mask, dtype=bool) for key, mask in (absent or {}).items()}
        shapes = {key: view.shape for key, view in self.views.items() if view is not None}
        counts = {shape[:1] for shape in shapes.values()}
        if len(counts) != 1 or () in counts:
            raise ValueError(f"the views need equal numbers of rows, and have the shapes {shapes}")
        self.shape: tuple[int] = counts.pop()
        for key, mask in self.absent.items():
            if key not in self.views or mask.shape != self.shape:
                raise ValueError(
                    f"absent[{key!r}] must be a view's mask, with an item for each row"
                )

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> Views:
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        views = {key: _take(view, chosen) for key, view in self.views.items()}
        absent = {key: mask[chosen] for key, mask in self.absent.items()}
        return Views(views if self.is_named else list(views.values()), absent)

    def __repr__(self) -> str:
        return f"<Views {list(self.views)} of {len(self)} rows>"
