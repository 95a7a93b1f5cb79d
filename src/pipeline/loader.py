"""The interface for loading other files. The pipeline itself does no I/O."""

from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    from ..providers.catalogue import Catalogue

# None stands for the built-in providers alone. They are loaded only for a format that needs them.
OptionalCatalogue: TypeAlias = "Catalogue | None"


class LoadedFile(NamedTuple):
    name: str  # the name shown in reports
    content: bytes
    catalogue: OptionalCatalogue  # from the loaded file's own settings
    loader: "Loader"  # for the files that it names in turn

    @property
    def identity(self) -> str:
        return self.loader.identity


class NotLoaded(NamedTuple):
    reason: Literal["missing", "outside", "unreadable"]
    detail: str = ""  # why it is unreadable, such as "is a directory"


class Loader(Protocol):
    """Loads the files that one file refers to."""

    @property
    def identity(self) -> str:
        """A key for this loader's file, which is the same however its path is spelt."""

    def load(self, path: str, within: str = ".") -> LoadedFile | NotLoaded:
        """Returns the file at `path`, which is relative to the directory of this loader's file.

        The path may not leave `within`, even through symlinks. `within` is relative to the root
        file's directory, so it means the same for all nested loaders.
        """

    def list_directory(self, path: str, within: str = ".") -> list[str] | None:
        """Returns the sorted names in a directory, or None for anything else, such as a link."""
