"""The contract that a folder is entered by its front door can fail."""

import pytest
from grimp import ImportGraph

from deploy.front_doors import FrontDoors

FOLDERS = ("stillhouse.chat", "stillhouse.search", "stillhouse.store")


def check(importer, imported):
    graph = ImportGraph()
    for module in ("stillhouse", *FOLDERS):
        graph.add_module(module)
    graph.add_import(importer=importer, imported=imported)
    contract = FrontDoors("Front doors", session_options={}, contract_options={"ground": ["stillhouse.store"]})
    return contract.check(graph, verbose=False)


@pytest.mark.parametrize(
    ("importer", "imported"),
    [
        pytest.param("stillhouse_cli.app", "stillhouse.chat.asking", id="a service into a feature"),
        pytest.param("stillhouse_cli.app", "stillhouse.store.home", id="a service into the ground"),
        pytest.param("stillhouse.chat.asking", "stillhouse.search.ranking", id="a feature into another"),
        pytest.param("stillhouse.chatter", "stillhouse.chat.asking", id="a name that begins alike"),
    ],
)
def test_reaching_past_a_front_door_breaks_it(importer, imported):
    result = check(importer, imported)

    [trespass] = result.metadata["trespasses"]
    assert not result.kept
    assert trespass.startswith(f"{importer} imports {imported}. Export the name from")


@pytest.mark.parametrize(
    ("importer", "imported"),
    [
        pytest.param("stillhouse.chat.asking", "stillhouse.store.home", id="a feature into the ground"),
        pytest.param("stillhouse.chat.asking", "stillhouse.chat.recall", id="a feature into itself"),
        pytest.param("stillhouse.chat", "stillhouse.chat.asking", id="a front door into its folder"),
        pytest.param("stillhouse_cli.app", "stillhouse.chat", id="a service by the front door"),
        pytest.param("tests.chat.test_ask", "stillhouse.chat.asking", id="a test into a feature"),
    ],
)
def test_other_imports_keep_it(importer, imported):
    assert check(importer, imported).kept
