"""Products that skip zeros must be the plain ones, on every processor."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tutelage.students import products
from tutelage.students.products import add_product


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    rows=st.integers(1, 300),
    terms=st.integers(1, 200),
    columns=st.integers(30, 260),
    density=st.sampled_from([0, 0.05, 0.5, 1]),
    by_column=st.booleans(),
)
def test_a_product_is_exact_and_touches_nothing_else(rows, terms, columns, density, by_column):
    torch.manual_seed(0)
    # Small whole numbers add up exactly, in any order.
    sparse = torch.randint(-5, 6, (rows, terms)) * (torch.rand(rows, terms) < density).float()
    sparse = sparse.T.contiguous().T if by_column else sparse
    dense = torch.randint(-5, 6, (terms, columns)).float()
    framed = torch.randint(-5, 6, (rows + 2, columns)).float()
    expected = framed.clone()
    expected[1:-1] += sparse @ dense
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(products, "_PAYS", True)
        patch.setattr(products, "_FEWEST_ROWS", 1)
        patch.setattr(products, "_FEWEST_NUMBERS", 1)
        add_product(framed[1:-1], sparse, dense)
    assert torch.equal(framed, expected)


def test_zeros_are_skipped_and_nan_is_not(monkeypatch):
    monkeypatch.setattr(products, "_PAYS", True)
    sparse = torch.zeros(64, 300)
    sparse[0, 1] = torch.nan
    out = add_product(torch.zeros(64, 32), sparse, torch.full((300, 32), torch.inf))
    assert out[0].isnan().all()
    assert not out[1:].any()
