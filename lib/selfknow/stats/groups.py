"""Splitting a table into the groups that get an estimate each, and its rows into independent clusters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from selfknow.errors import unknown

By = str | Sequence[str]
Row = dict[str, Any]
ESTIMATE = ["value", "low", "high", "n", "clusters", "df"]
SIZES = "sizes"  # in the `attrs` of a table of estimates: by model, the sizes of the problems behind it
UNDEFINED: Row = {"value": np.nan, "low": np.nan, "high": np.nan, "n": 0, "clusters": 0, "df": np.nan}


def listed(one_or_many: Any) -> list[Any]:
    """Returns a collection as a list, and a string or any other single value as a list of one."""
    if isinstance(one_or_many, Iterable) and not isinstance(one_or_many, str):
        return list(one_or_many)
    return [one_or_many]


def present(table: pd.DataFrame, *columns: str) -> list[str]:
    """Returns those of the columns that the table has, each once."""
    return [column for column in dict.fromkeys(columns) if column in table]


def require(table: pd.DataFrame, *columns: str) -> None:
    """Raises InputError if the table lacks one of the columns."""
    for column in columns:
        if column not in table:
            raise unknown("column", column, map(str, table.columns))


def complete(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Returns the rows that have a value in each of these columns."""
    if table.empty:
        return table
    require(table, *columns)
    missing = np.zeros(len(table), dtype=bool)
    for column in columns:
        missing |= table[column].isna().to_numpy()
    return table[~missing] if missing.any() else table.copy(deep=False)


def numbers(rows: pd.DataFrame, column: str) -> np.ndarray:
    """Returns a column as floats, with NaN for a missing value."""
    return rows[column].to_numpy(dtype=float, na_value=np.nan)


def is_kind(rows: pd.DataFrame, confidence: str, kind: str) -> np.ndarray:
    """Says for each row whether its confidence is of this kind, such as "below" for "<1%"."""
    column = f"{confidence}_kind"
    if column not in rows:
        return np.zeros(len(rows), dtype=bool)
    return rows[column].isin([kind]).to_numpy()


def codes(rows: pd.DataFrame, *columns: str) -> np.ndarray:
    """Numbers each row by its values in those of the columns that exist, from 0, whatever the order of the rows."""
    combined = np.zeros(len(rows), dtype=np.int64)
    for column in present(rows, *columns):
        code, levels = pd.factorize(rows[column], sort=True, use_na_sentinel=False)
        combined = np.unique(combined * len(levels) + code, return_inverse=True)[1]
    return combined


def clusters(rows: pd.DataFrame) -> np.ndarray:
    """Numbers each row's cluster, from 0: its sheet where it has one, and otherwise its problem, with the repeats.

    This is the one rule for every estimator. The column `cluster` comes first, since a design or a user's file may say
    there what is independent. A problem that was asked both on a sheet and alone belongs to that sheet. Wordings are
    sampled too, so all the problems that were asked in one wording of a pool are one cluster.
    """
    code = np.full(len(rows), -1)
    for column in present(rows, "cluster", "sheet", "problem"):
        unnamed = code < 0
        if not unnamed.any():
            break
        named = pd.factorize(rows[column], sort=True)[0]
        code = np.where(unnamed & (named >= 0), code.max() + 1 + named, code)
    unnamed = code < 0
    if unnamed.any():
        # Each such row is alone. They are numbered by content, so that seeded draws ignore their order.
        code[unnamed] = code.max() + 1 + _ranks_by_content(rows[unnamed])
    if "sheet" in rows and "problem" in rows:
        code = _joined_to_sheets(code, rows)
    if is_pooled(rows):
        wording = rows["wording"].groupby(codes(rows, "problem")).transform("max").to_numpy()
        code = np.where(np.isnan(wording), code, code.max() + wording)
    return np.unique(code, return_inverse=True)[1]


def is_pooled(rows: pd.DataFrame) -> bool:
    """Says whether the rows were asked in the wordings of a pool."""
    return "wording" in rows and "problem" in rows and bool(rows["wording"].notna().any())


def _ranks_by_content(rows: pd.DataFrame) -> np.ndarray:
    numeric = rows.select_dtypes("number")
    if numeric.columns.empty:
        return np.arange(len(rows))
    return pd.util.hash_pandas_object(numeric, index=False).to_numpy().argsort().argsort()


def _joined_to_sheets(code: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    """Returns the clusters, with each lone row of a problem that is also on a sheet moved to that sheet's cluster."""
    on_sheet = rows["sheet"].notna().to_numpy()
    if on_sheet.all() or not on_sheet.any():
        return code
    problem = codes(rows, "problem")
    sheet_of = np.full(problem.max() + 1, -1)
    np.maximum.at(sheet_of, problem[on_sheet], code[on_sheet])
    return np.where(on_sheet | (sheet_of[problem] < 0), code, sheet_of[problem])


def per_group(
    table: pd.DataFrame,
    by: By,
    estimate: Callable[[pd.DataFrame], Iterable[Mapping[str, Any]]],
    columns: Sequence[str] = ESTIMATE,
) -> pd.DataFrame:
    """Calls `estimate` on each group of the table, and returns the rows that it gives beside their group's keys."""
    keys = listed(by)
    found: list[Row] = []
    sizes: dict[Any, set[float]] = {}
    if not table.empty:
        require(table, *keys)
        groups = table.groupby(keys, dropna=False, observed=True) if keys else [((), table)]
        for key, rows in groups:
            if "model" in keys and "size" in rows:
                sizes.setdefault(key[keys.index("model")], set()).update(rows["size"].dropna().unique())
            found += [dict(zip(keys, key, strict=True)) | dict(row) for row in estimate(rows)]
    result = pd.DataFrame(found, columns=[*keys, *columns])
    result.attrs[SIZES] = sizes
    if not found:
        return result.astype(dict.fromkeys(present(result, *ESTIMATE), float))
    return result
