"""Check that no modules include each other, directly or in a ring.

A module is a .c file with the .h file of the same name. Arguments: the folders to check.
"""
import graphlib
import pathlib
import re
import sys

INCLUDE = re.compile(r'^\s*#\s*include\s*"(.+)\.h"', re.M)


def read_includes(folders: list[str]) -> dict[str, set[str]]:
    """Map each module to the other modules that it includes."""
    graph: dict[str, set[str]] = {}
    for folder in folders:
        for path in sorted(pathlib.Path(folder).rglob("*.[ch]")):
            module = str(path.with_suffix(""))
            included = set(INCLUDE.findall(path.read_text())) - {module}
            graph.setdefault(module, set()).update(included)
    return graph


def find_cycles(graph: dict[str, set[str]]) -> list[list[str]]:
    """Return cycles until the graph has none left, removing one edge of each."""
    cycles: list[list[str]] = []
    while True:
        try:
            graphlib.TopologicalSorter({name: sorted(graph[name]) for name in graph}).prepare()
            return cycles
        except graphlib.CycleError as error:
            cycle = list(reversed(error.args[1]))
            cycles.append(cycle)
            graph[cycle[0]].remove(cycle[1])


def main() -> bool:
    cycles = find_cycles(read_includes(sys.argv[1:]))
    for cycle in cycles:
        print("include cycle:", " -> ".join(cycle), file=sys.stderr)
    return bool(cycles)


if __name__ == "__main__":
    sys.exit(main())
