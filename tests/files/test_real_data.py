"""Public files, as they were published, against their certified figures or pandas."""

import json

import numpy as np
import pandas as pd
import pytest


def test_nist_sets_need_no_option(read, real_data):
    for name, facts in json.loads((real_data / "nist" / "certified.json").read_text()).items():
        values = read(real_data / "nist" / f"{name}.dat")
        assert len(values) == facts["n"]
        assert np.mean(values) == pytest.approx(float(facts["mean"]), rel=1e-13)


@pytest.mark.parametrize(
    ("name", "for_pandas"),
    [
        ("DGS10.csv", {"na_values": "."}),
        ("GLB.Ts+dSST.csv", {"na_values": "***", "skiprows": 1}),
        ("eight_schools_output.csv", {"comment": "#"}),
        ("eight_schools_draws.csv", {}),
        ("horse_kicks.csv", {}),
    ],
)
def test_every_column_of_the_tables(read, real_data, parser, name, for_pandas):
    frame = pd.read_csv(real_data / name, dtype=str, **for_pandas)
    for column, cells in frame.drop(columns=["DATE", "corps"], errors="ignore").items():
        found = read(real_data / name, column=column, na=("***",), nan_policy="omit")
        assert found == [float(cell) for cell in cells.dropna()]
