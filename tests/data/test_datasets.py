import numpy as np
import pandas as pd
import pytest
from recorded import assert_numbers, load_answers

import pyregs as r

R = load_answers("base")


def convert_to_codes(column):
    """Convert as R's data.matrix does."""
    if column.dtype == "category":
        return (column.cat.codes + 1).where(column.notna())
    if column.dtype.kind == "M":
        return (column - pd.Timestamp(0)).dt.days
    return column.astype(float)


@pytest.mark.parametrize("package", ["datasets", "MASS", "faraway", "carData", "ISLR2"])
def test_data_frames_match_r(package):
    names = [name for name in r.data(package=package)["Item"] if not name.startswith("state.")]
    assert len(names) > 10
    for name in names:
        table = r.data(name, package)
        factors = [dtype for dtype in table.dtypes if dtype == "category"]
        codes = [convert_to_codes(column) for _, column in table.items() if column.dtype != "str"]
        actual = [
            *table.shape,
            table.isna().sum().sum(),
            sum(factor.ordered for factor in factors),
            sum(len(factor.categories) for factor in factors),
            np.nansum(np.abs(codes) * np.arange(1, len(table) + 1)),
        ]
        assert_numbers([actual], R[f"{package} {name}"], rtol=1e-11)


def test_data_keeps_levels_and_row_names_that_look_like_other_types():
    assert "None" in r.data("Cars93")["AirBags"].cat.categories
    assert r.data("morley").index[0] == "001"
    assert r.data("longley").index[0] == 1947
    assert r.data("cars").index.equals(pd.RangeIndex(50))


def test_state_vectors_align_with_the_frame():
    state = r.data("state").assign(region=r.data("state.region"))
    assert state.loc["TX", "region"] == "South"


def test_shared_name_needs_a_package_unless_it_has_a_default_or_one_meaning():
    assert r.data("Boston").shape == (506, 13)
    assert r.data("Boston", package="MASS").shape == (506, 14)
    assert r.data("diabetes").shape == (442, 11)
    assert r.data("npk").equals(r.data("npk", "MASS"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["prestige"], "nearest names are 'Prestige'"),
        (["gala", "MASS"], "is in 'faraway'"),
        (["gala", "car2"], "package must be one of"),
    ],
)
def test_unknown_data_set_raises(arguments, message):
    with pytest.raises(ValueError, match=message):
        r.data(*arguments)


def test_catalog_is_a_copy():
    catalog = r.data()
    catalog.loc[:, "Item"] = "changed"
    assert "mtcars" in r.data()["Item"].tolist()
