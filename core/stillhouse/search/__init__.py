"""`search`, `views` and `reindex`: finding patterns and excerpts, and the upkeep of their indexes."""

from stillhouse.search.excerpt_search import ExcerptHit, best_excerpts, find_excerpts
from stillhouse.search.indexing import CATCHING_UP, ReindexReport, SearchIndex, index_problem, reindex
from stillhouse.search.pattern_map import Place, map_regions
from stillhouse.search.ranking import Hit, rank
from stillhouse.search.searching import Filters, browse, find, moment
from stillhouse.search.seeds import NOISE, Seed, View, parse_seed
from stillhouse.search.views import ViewReport, calibrated, in_view, read_seeds, seed_named, view_names, view_reports

__all__ = [
    "CATCHING_UP",
    "NOISE",
    "ExcerptHit",
    "Filters",
    "Hit",
    "Place",
    "ReindexReport",
    "SearchIndex",
    "Seed",
    "View",
    "ViewReport",
    "best_excerpts",
    "browse",
    "calibrated",
    "find",
    "find_excerpts",
    "in_view",
    "index_problem",
    "map_regions",
    "moment",
    "parse_seed",
    "rank",
    "read_seeds",
    "reindex",
    "seed_named",
    "view_names",
    "view_reports",
]
