"""Stage 6: each step finds its provider."""

from collections.abc import Iterable
from functools import cache

from ..manifest.diagnostics import Diagnostic, Related
from ..manifest.diagnostics.providers import (
    UnknownProviderError,
    UnsupportedVersionError,
    WrongCapabilityError,
)
from ..manifest.edits import guess
from ..manifest.model import Step, Uses
from ..manifest.spelling import Speller
from ..manifest.wording import quote, quote_all
from ..providers.catalogue import Catalogue, Provider


def resolve_providers(
    steps: Iterable[Step], catalogue: Catalogue
) -> tuple[list[Provider | None], list[Diagnostic]]:
    @cache
    def speller(capability: str | None) -> Speller:
        return Speller(catalogue.names(capability))

    providers: list[Provider | None] = []
    found: list[Diagnostic] = []
    for step in steps:
        uses, capability = step.uses, step.capability.text if step.capability else None
        provider = None
        if uses and uses.version and capability:
            provider = catalogue.find(capability, uses.by, uses.name.text, uses.version.text)
        if uses and not provider:
            name = uses.name.text
            if namesakes := catalogue.named(uses.by, name):
                found += _mismatches(step, uses, namesakes, catalogue)
            else:
                meant = speller(capability).closest(name) or speller(None).closest(name)
                fix = guess(uses.name, meant) if meant != name else None
                found.append(
                    UnknownProviderError(step.step_id, name, uses.by, meant, at=uses.name, fix=fix)
                )
        providers.append(provider)
    return providers, found


def _mismatches(
    step: Step, uses: Uses, namesakes: list[Provider], catalogue: Catalogue
) -> Iterable[Diagnostic]:
    name, capability = uses.name.text, step.capability
    fitting = [each for each in namesakes if capability and each.capability == capability.text]
    if capability and not fitting:
        offered = tuple(dict.fromkeys(each.capability for each in namesakes))
        others = tuple(catalogue.names(capability.text))
        related = (Related(f"{quote(name)} provides {quote_all(offered)}", uses.name.use),)
        fix = guess(capability, offered[0])
        facts = (step.step_id, name, capability.text, offered, others)
        yield WrongCapabilityError(*facts, at=capability, related=related, fix=fix)
    versions = tuple(dict.fromkeys(each.version for each in fitting or namesakes))
    if uses.version and uses.version.text not in versions:
        fix = guess(uses.version, versions[-1])
        yield UnsupportedVersionError(
            step.step_id, name, uses.version.text, versions, at=uses.version, fix=fix
        )
