"""A seeded test's check that counts follow a distribution."""

import math


def assert_follows(counts, shares):
    """Fails if Pearson's chi-squared is over four standard deviations above its mean.

    Both arguments map the same keys to numbers. The shares need not add up to 1.
    """
    assert set(counts) <= {key for key, share in shares.items() if share}
    scale = sum(counts.values()) / sum(shares.values())
    expected = {key: share * scale for key, share in shares.items() if share}
    chi_squared = sum((counts.get(key, 0) - each) ** 2 / each for key, each in expected.items())
    freedom = len(expected) - 1
    # Wilson and Hilferty's cube root makes the statistic nearly normal.
    normal = ((chi_squared / freedom) ** (1 / 3) - 1 + 2 / (9 * freedom)) / math.sqrt(
        2 / (9 * freedom)
    )
    assert normal < 4, (chi_squared, freedom)
