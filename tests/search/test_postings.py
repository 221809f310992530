import numpy as np
import pytest

from hitherto.search import postings
from hitherto.search.arrays import places_in
from hitherto.search.postings import Postings


@pytest.mark.parametrize(("rows", "different"), [(300, 50), (70_000, 3000), (70_000, 500_000)])
def test_terms_lead_to_their_rows_before_and_after_filing_and_growing(monkeypatch, rows, different):
    monkeypatch.setattr(postings, "_MOST_UNFILED", 100)
    random = np.random.default_rng(rows + different)
    hashes = random.choice(2**32, different, replace=False).astype("<u4")
    kept, terms, owners = Postings(), np.zeros(0, "<u4"), np.zeros(0, int)
    first = 0
    for size in (rows // 3, rows, 5, 200):
        counts = random.integers(0, 4, size)
        kept.add(new := random.choice(hashes, counts.sum()), counts)
        terms, owners = np.append(terms, new), np.append(owners, first + np.repeat(np.arange(size), counts))
        first += size
        wanted = np.unique([*terms[:10], *terms[-10:]])
        found, which = kept.rows_with(numbers := kept.vocabulary.numbers_of(wanted))
        has_one = np.isin(terms, wanted)
        assert sorted(zip(found, wanted[which], strict=True)) == sorted(
            zip(owners[has_one], terms[has_one], strict=True)
        )
        assert kept.counts()[numbers].tolist() == [(terms == term).sum() for term in wanted]
    assert len(kept.vocabulary) == len(np.unique(terms))
    assert (kept.of(np.arange(first)) == kept.vocabulary.numbers_of(terms)).all()


def test_a_value_that_is_lacking_has_no_place():
    assert places_in(np.array([7, 3, 5]), np.array([5, 9, 7, 1])).tolist() == [2, -1, 0, -1]
    assert places_in(np.zeros(0, int), np.array([5])).tolist() == [-1]
