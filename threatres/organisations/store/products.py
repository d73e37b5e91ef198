"""The products that the reference lists name."""

from threatres.organisations.model.listings import PRODUCT, Product
from threatres.organisations.rules.products import ProductMakers
from threatres.store.database import Database, fetch_all


def product_makers(db: Database) -> ProductMakers:
    """It knows no product until the source `kev` has been collected or imported."""
    query = """select distinct fields ->> 'name' as name, fields ->> 'maker' as maker from current_observations
        where type = %s and source = any(array(select name from sources where kind = 'reference'))"""
    return ProductMakers(fetch_all(db, Product, query, [PRODUCT]))
