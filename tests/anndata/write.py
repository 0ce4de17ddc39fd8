"""Writes FOLDER/cells.h5ad and cells.h5mu with the anndata and mudata that are installed.

    python tests/anndata/write.py FOLDER

Each folder here is named after the version of anndata that wrote it.
"""

import sys
from pathlib import Path

import anndata
import mudata
import numpy as np
import pandas as pd
from scipy.sparse import csc_matrix, csr_matrix

ROWS = np.arange(24)
NAMES = [f"cell{i}" for i in ROWS]
KINDS = [None if i == 5 else ["B", "T", "Müller"][i % 3] for i in ROWS]
COUNTS = np.float32(
    (ROWS[:, None] * 7 + np.arange(12) ** 2) % 5 * ((ROWS[:, None] + np.arange(12)) % 3 == 0)
)
PROTEINS = np.float32(np.sin(ROWS[:, None] % 3 * np.arange(1, 5)) + ROWS[:, None] / 64)


def cells(matrix, rows, prefix, **columns):
    obs = pd.DataFrame({name: list(values) for name, values in columns.items()}, index=NAMES)
    var = pd.DataFrame(index=[f"{prefix}{j}" for j in range(matrix.shape[1])])
    return anndata.AnnData(matrix[rows], obs=obs.iloc[rows].copy(), var=var)


def main(folder):
    folder.mkdir(exist_ok=True)
    one = cells(csr_matrix(COUNTS), ROWS, "gene", number=ROWS % 3, is_b=ROWS % 3 == 0)
    one.obs["cell type"] = pd.Categorical(KINDS)
    one.obs["real"] = np.where(ROWS == 5, np.nan, ROWS % 3 / 10).astype("f4")
    one.obs["barcode"] = [f"AC-{i}" for i in ROWS]
    if not anndata.__version__.startswith("0.7"):
        one.obs["nullable"] = pd.array([None if i == 5 else i % 3 for i in ROWS], "Int64")
    one.layers["dense"] = COUNTS.astype("i4")
    one.layers["by column"] = csc_matrix(COUNTS.astype("f8"))
    one.obsm["proteins"] = PROTEINS
    one.raw = one
    one.write_h5ad(folder / "cells.h5ad", compression="gzip")

    rna = cells(csr_matrix(COUNTS), ROWS[:20], "gene", kind=KINDS)
    rna.layers["twice"] = 2 * rna.X
    protein = cells(PROTEINS, ROWS[:3:-1], "protein", kind=KINDS)
    mudata.MuData({"rna": rna, "protein": protein}).write(folder / "cells.h5mu")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
