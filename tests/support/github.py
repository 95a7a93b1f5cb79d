"""Takes a GitHub workflow through the stages and the proofs."""

from typing import NamedTuple

from waveplan.diagnostics.masks import mask
from waveplan.github.planning import job_data
from waveplan.github.proofs import prove
from waveplan.github.secrecy import find_masks
from waveplan.github.stages.binding import check_arguments
from waveplan.github.stages.graph import build_graph, find_waves
from waveplan.github.stages.interpolation import read_expressions
from waveplan.github.stages.parse import parse
from waveplan.github.stages.providers import load_providers, with_outputs
from waveplan.github.stages.structure import read_structure


class Checked(NamedTuple):
    diagnostics: list
    graph: object = None

    @property
    def codes(self):
        return [each.code for each in self.diagnostics]

    @property
    def jobs(self):
        return {job.id: job_data(self.graph, index) for index, job in enumerate(self.graph.jobs)}


def check(content, load=None, path="ci.yml"):
    diagnostics, graph = [], None

    def take(result, more):
        diagnostics.extend(more)
        return result

    document = take(*parse(content, path))
    if workflow := take(*read_structure(document)):
        providers = take(*load_providers(workflow, path, load))
        workflow = with_outputs(workflow, providers)
        expressions = take(*read_expressions(workflow))
        graph = take(*build_graph(workflow, expressions))
        waves = take(*find_waves(graph))
        diagnostics += check_arguments(workflow, providers)
        diagnostics += prove(workflow, expressions, graph, waves)
    return Checked(mask(diagnostics, find_masks(document)) if diagnostics else [], graph)
