"""An import-linter contract: a folder of the core is entered through its `__init__.py`."""

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output

CORE = "stillhouse"


class FrontDoors(Contract):
    """The core may reach into the folders listed as `ground`. The services may reach into none."""

    ground = fields.ListField(subfield=fields.StringField())

    def check(self, graph: ImportGraph, verbose: bool, **_: object) -> ContractCheck:
        trespasses = [
            f"{importer} imports {module}. Export the name from {folder}, and import it from there."
            for folder in sorted(graph.find_children(CORE))
            for module in sorted(graph.find_descendants(folder))
            for importer in sorted(graph.find_modules_that_directly_import(module))
            if not self._may_enter(importer, folder)
        ]
        return ContractCheck(kept=not trespasses, metadata={"trespasses": trespasses})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for trespass in check.metadata["trespasses"]:
            output.print_error(trespass)

    def _may_enter(self, importer: str, folder: str) -> bool:
        if not importer.startswith(CORE):  # Neither the core nor a service: tests and tools may look inside.
            return True
        is_ground = folder in self.contract_options["ground"]
        return f"{importer}.".startswith(f"{CORE if is_ground else folder}.")
