"""The files of the repository that a workflow is in. Each is read only when it is needed."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from ....pipeline.loader import LoadedFile, Loader, NotLoaded
from ....syntax.yaml.nodes import Mapping, text_of
from .parse import parse

WORKFLOWS = ".github/workflows"
_ROOT = "../.."


class Repository:
    """Reads files by their path from the repository's root.

    It tells nothing about a workflow that is not in `.github/workflows`.
    """

    def __init__(self, loader: Loader | None) -> None:
        identity = loader.identity if loader else ""
        directory, name = posixpath.split(identity.replace("\\", "/"))
        # The path of the workflow, or None if it is not in a repository.
        self.own_path = f"{WORKFLOWS}/{name}" if directory.endswith(f"/{WORKFLOWS}") else None
        self._loader = loader if self.own_path else None
        self._files: dict[str, LoadedFile | NotLoaded] = {}

    def _load(self, path: str) -> LoadedFile | NotLoaded:
        if not self._loader:
            return NotLoaded("outside")
        if path not in self._files:
            self._files[path] = self._loader.load(f"{_ROOT}/{path}", within=_ROOT)
        return self._files[path]

    def _list(self, path: str) -> list[str] | None:
        loader = self._loader
        return loader.list_directory(f"{_ROOT}/{path}", within=_ROOT) if loader else None

    def file(self, path: str) -> LoadedFile | None:
        return file if isinstance(file := self._load(path), LoadedFile) else None

    def is_missing(self, path: str) -> bool:
        """Whether there is no such file. An unsaved workflow may have no repository at all."""
        missing = NotLoaded("missing")
        return self._load(path) == missing and self._load(WORKFLOWS) != missing

    def is_directory(self, path: str) -> bool:
        """Whether git sees a directory there. It lists a link or a submodule as it does a file."""
        if self._list(path) is None:
            return False
        modules = self.file(".gitmodules")
        listed = modules.content.decode(errors="replace") if modules else ""
        return not re.search(rf"(?m)=\s*{re.escape(path)}\s*$", listed)

    @cached_property
    def workflow_files(self) -> list[str]:
        """The names of the files in `.github/workflows`."""
        return [name for name in self._list(WORKFLOWS) or () if name.endswith((".yml", ".yaml"))]

    def _contents(self, files: list[str]) -> Iterator[bytes | None]:
        for name in files:
            file = self.file(f"{WORKFLOWS}/{name}")
            yield file.content if file else None

    @cached_property
    def workflow_names(self) -> list[str | None]:
        """The `name` of each workflow: empty if it has none, and None if it cannot be read."""
        contents = self._contents(self.workflow_files)
        return [None if content is None else _name_in(content) for content in contents]

    def may_have_workflow(self, name: str) -> bool:
        """Whether a workflow has this name or path, or cannot be read."""
        files, lower = self.workflow_files, name.lower()
        if not files or any(f"/{WORKFLOWS}/{file}".endswith(f"/{name}") for file in files):
            return True
        # Reading and parsing every file is slow, so first look for the usual way to write a name.
        lines = [f"\nname: {mark}{name}{mark}\n".encode(errors="replace") for mark in ("", *"'\"")]
        likely_first = sorted(files, key=lambda file: not file.startswith(lower[:2]))
        for content in self._contents(likely_first):
            if content is None or any(line in b"\n" + content for line in lines):
                return True
        return any(each is None or each.lower() == lower for each in self.workflow_names)


@lru_cache(maxsize=256)
def _name_in(content: bytes) -> str | None:
    document, diagnostics = parse(content)
    if isinstance(document.root, Mapping):
        return text_of(document.root.get("name")) or ""
    return None if any(each.code != "empty-manifest" for each in diagnostics) else ""
