import pytest

from threatres.normalize.sectors import canonical_sector


@pytest.mark.parametrize(
    ("stated", "sector"),
    [
        ("Health Care", "Healthcare"),
        ("Human health and social work activities", "Healthcare"),
        ("Health - Medicine", "Healthcare"),
        ("Finance & insurance", "Finance"),
        ("Gaming - Chess", "Entertainment"),
        ("Miscellaneous", ""),
        ("Uncategorized", ""),
        ("", ""),
    ],
)
def test_a_sector_has_one_name(stated, sector):
    assert canonical_sector(stated) == sector
