import numpy as np
import pytest
from scipy import sparse

from nmfx.factor.residual import squared_error


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array])
def test_the_error_is_over_the_known_entries(form):
    rng = np.random.default_rng(0)
    A, W, H = rng.poisson(0.5, (700, 300)).astype(float), rng.random((700, 3)), rng.random((3, 300))
    A[rng.random(A.shape) < 0.01] = np.nan
    given = form(A.copy())
    assert squared_error(given, W, H) == pytest.approx(np.nansum((A - W @ H) ** 2), rel=1e-12)
    np.testing.assert_array_equal(given.toarray() if sparse.issparse(given) else given, A)
