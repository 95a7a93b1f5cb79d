"""Runs git to list a repository's files. Paths are absolute."""

import os

# Git sets these for a hook. They are valid only for the repository that is being committed to.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def ignored_files(root: str, directory: str) -> set[str]:
    """Returns the ignored paths in a directory, or none if git is missing or fails."""
    arguments = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    try:
        return set(_paths(root, *arguments, "--", directory, in_hook=False))
    except OSError:
        return set()


def tracked_files(root: str) -> list[str]:
    return _paths(root, "ls-files", "-z")


def untracked_files(root: str) -> list[str]:
    """Returns the files that git neither tracks nor ignores."""
    return _paths(root, "ls-files", "-z", "--others", "--exclude-standard", in_hook=False)


def staged_files(root: str, containing: str | None = None) -> list[str]:
    """Returns the files that the next commit adds, changes or deletes.

    With `containing`, returns only the files in which a changed line contains that word.
    """
    search = [f"-G{containing}"] if containing else []
    return _paths(root, "diff", "-z", "--cached", "--name-only", "--no-renames", *search)


def git_output(root: str, *arguments: str, in_hook: bool = False) -> bytes:
    """Runs git in a checkout, and returns its output. Raises OSError if it fails.

    With `in_hook`, git keeps a hook's environment, and so sees the commit in progress.
    """
    import subprocess

    environment = {k: v for k, v in os.environ.items() if in_hook or k not in _HOOK_VARIABLES}
    # Disable fsmonitor, which would run a program named by the repository's own configuration.
    command = ("git", "-c", "core.fsmonitor=", "--literal-pathspecs", *arguments)
    result = subprocess.run(
        command, cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    if result.returncode:
        raise OSError(None, os.fsdecode(result.stderr).partition("\n")[0], "git")
    return result.stdout


def _paths(root: str, *arguments: str, in_hook: bool = True) -> list[str]:
    """Returns the paths that git prints."""
    names = os.fsdecode(git_output(root, *arguments, in_hook=in_hook)).split("\0")[:-1]
    return [os.path.normpath(os.path.join(root, name)) for name in names]
