"""`search`, `views` and `reindex`: finding patterns and excerpts, and the upkeep of their indexes."""

from stillhouse.search.everything import find_everything
from stillhouse.search.excerpt_search import ExcerptHit, find_excerpts
from stillhouse.search.indexing import ReindexReport, reindex
from stillhouse.search.pattern_map import Place, map_regions
from stillhouse.search.searching import Filters, browse, find, moment
from stillhouse.search.seeds import NOISE, Seed, View, parse_seed
from stillhouse.search.views import ViewReport, calibrated, in_view, read_seeds, seed_named, view_names, view_reports

__all__ = [
    "NOISE",
    "ExcerptHit",
    "Filters",
    "Place",
    "ReindexReport",
    "Seed",
    "View",
    "ViewReport",
    "browse",
    "calibrated",
    "find",
    "find_everything",
    "find_excerpts",
    "in_view",
    "map_regions",
    "moment",
    "parse_seed",
    "read_seeds",
    "reindex",
    "seed_named",
    "view_names",
    "view_reports",
]
