"""What is known of a key by its name alone: whether its value may be a password."""

from collections.abc import Iterable
from functools import lru_cache

from ...manifest.shipwright import WORKFLOW
from ...providers.catalogue import Catalogue
from ...shapes.declarations import field_paths
from ...text.spelling import Speller

# Keys of GitHub Actions, GitLab CI and Compose that hold no secret there. `run`, `script`, `env`
# and `environment` may hold one.
_FOREIGN = """
    only except if rules condition on branch branches branches-ignore tag tags event paths
    changes refs depends_on depends-on dependsOn dependencies requires after stage stages extends
    timeout-minutes retry retries max continue-on-error allow_failure interruptible restart
    strategy matrix parallel fail-fast max-parallel runs-on image shell permissions
    working-directory working_dir jobs tasks displayName title namespace
"""
# The format's own keys whose values are harmless only in the right shape.
GUARDED = frozenset(["with", "variables", "secrets", "fromEnv"])
_USUAL_SECRETS = ("password", "token")


class Vocabulary:
    """The keys of the format, of the catalogue's providers and of other CI systems."""

    def __init__(self, provider_fields: Iterable[str], secret_fields: Iterable[str]) -> None:
        fields = frozenset(provider_fields)
        self.secret = frozenset(secret_fields) | (frozenset(_USUAL_SECRETS) - fields)
        known = fields.union(field_paths(WORKFLOW), _FOREIGN.split())
        self.harmless = known - self.secret - GUARDED
        self._spellers = [Speller(sorted(each)) for each in (self.secret, GUARDED, self.harmless)]

    def meant(self, key: str) -> str | None:
        """Returns the known key that this one is, or is a slip for: a secret one, if in doubt."""
        if key in self.harmless or key in self.secret or key in GUARDED:
            return key
        return next(filter(None, (each.one_slip_from(key) for each in self._spellers)), None)


@lru_cache(maxsize=8)
def vocabulary_of(catalogue: Catalogue) -> Vocabulary:
    # A mapping may have a secret inside.
    every = (each for provider in catalogue for each in provider.fields.items())
    fields = (name for name, field in every if "object" not in field.kinds)
    return Vocabulary(fields, catalogue.secret_names)
