"""Rows that stand among the data and are none: totals, and what Stan writes before its draws."""

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("parser")

LONG = "".join(f"k{i % 7},{i}.25\n" for i in range(1000))


@pytest.mark.parametrize(
    "text",
    [
        "m,k,x\nGET,/a,40\nGET,/b,25\nPUT,/c,30\nPUT,/d,5\n,Aggregated,100\n",
        "k,x\nNord,41\nSüd,25\nOst,30\nGesamt,96\n",
        "k;x\n2021;1,5\n2022;2,5\n合計;4\n\n;\n",
        "day,x\n2024-01-01,1\n2024-01-02,2\n2024-01-03,4\nAll,7",
        "k,x\na,33.3\nb,33.3\nc,33.3\nd,0.2\nalles,100.0\n",
        "k,x\na,1520.17\nb,-1388.41\nc,77.03\nnet,208.79\n",
        "x\n412\n388\n501\n97\n1398\n",
        "k,n,x\na,41,0.5\nb,25,0.7\nc,30,0.2\nTodos,96,0.46\n",
        "k,x\nNord,41\nSüd,25\nOst,30\nGesamt,96\n# Source: us\n",
        "k,x\n" + LONG + "k1,NA\nEverything,499750\n",
    ],
    ids=range(10),
)
def test_a_last_row_that_totals_the_others(read, monkeypatch, text):
    monkeypatch.setattr("steinbound._cli.files.text.blocks.BLOCK_BYTES", 4000)
    with pytest.raises(ValueError, match=r"line (\d+): .* may be a summary.* --until \1 to keep"):
        read(text, column="x", nan_policy="omit")
    assert read(text, column="x", nan_policy="omit", until=10**6)


@pytest.mark.parametrize(
    "text",
    [
        "x\n1\n2\n3\n",
        "x\n10\n20\n30\n60\n",
        "x\n1\n1\n2\n4\n8\n16\n32\n64\n128\n256\n",
        "k,x\na,1\nb,2\nc,3\n",
        "k,x\na,0\nb,0\n,0\n",
        "k,x\na,0\nb,517\nc,517\n",
        "k,x\na,412\nb,388\nb,501\na,1301\n",
        "day,x\n2024-01-01,412\n2024-01-02,388\n2024-01-03,501\n2024-01-04,1301\n",
        "k,x\na,1.7e308\nb,1.7e308\nc,1e-320\nd,1.7e308\n",
    ],
    ids=range(9),
)
def test_ordinary_data_that_add_up_by_chance(read, text):
    assert read(text) == [float(line.split(",")[-1]) for line in text.splitlines()[1:]]


def test_totals_above_a_footer_are_named_first(read):
    with pytest.raises(ValueError, match=r"line 5: .* may be a summary"):
        read("k,x\nNord,41\nSüd,25\nOst,30\nGesamt,96\nSource: us\n")


def test_the_advice_leaves_out_every_row_of_a_summary(read):
    with pytest.raises(ValueError, match=r"line 4: 'Total,66' .* --until 3 .* --until 6 to keep"):
        read("k,x\na,41\nb,25\nTotal,66\n\nMean,33\n")


def test_a_subtotal_is_pointed_out(read):
    with pytest.warns(UserWarning, match="line 4: 'Subtotal,66' is read as data"):
        assert read("k,x\na,41\nb,25\nSubtotal,66\nc,7\n") == [41, 25, 66, 7]


def test_short_tables_of_counts_are_not_taken_for_totals(read, rng):
    adding_up = 0
    for _ in range(150):
        x = rng.poisson(rng.choice([0.5, 2, 10]), rng.integers(3, 7))
        adding_up += x[-1] == x[:-1].sum()
        assert read("k,x\n" + "".join(map("{},{}\n".format, "abcdef", x))) == x.tolist()
    assert adding_up > 5


def stan(settings, *parts):
    rows = (
        part if isinstance(part, str) else "".join(f"-3.5,{x}\n" for x in part) for part in parts
    )
    return "".join(f"#   {line}\n" for line in settings.split(", ")) + "lp__,mu\n" + "".join(rows)


ADAPTED = "# Adaptation terminated\n# Step size = 0.4\n"
SAVED = "method = sample (Default), num_warmup = 500, save_warmup = 1, thin = 1 (Default)"
DRAWS = np.arange(300) + 0.5


@pytest.mark.parametrize(
    "text",
    [
        stan(SAVED, [9] * 500, ADAPTED, DRAWS),
        stan(SAVED, ADAPTED, DRAWS),
        stan("num_warmup = 500, save_warmup = true, thin = 3, engaged = false", [9] * 167, DRAWS),
        stan("warmup=20, save_warmup=1, thin=1", [9] * 20, ADAPTED, DRAWS),
        stan("num_warmup = 500, save_warmup = false (Default)", DRAWS),
        stan(SAVED + ", algorithm = fixed_param", DRAWS),
        stan("method = variational", "# Stepsize adaptation complete.\n", [9], DRAWS),
    ],
    ids=["saved", "cut out", "thinned", "rstan", "not saved", "fixed", "variational"],
)
def test_only_stans_draws_are_read(read, monkeypatch, text):
    monkeypatch.setattr("steinbound._cli.files.text.blocks.BLOCK_BYTES", 1000)
    assert read(text, column="mu") == DRAWS.tolist()


def test_a_run_that_stopped_in_its_warm_up(read):
    with pytest.raises(ValueError, match="there are no data without Stan's warm-up"):
        read("# num_warmup = 9\n# save_warmup = 1\nlp__,mu\n-1.5,2\n-1.25,3\n", column="mu")
