"""What git knows of a repository's files. Paths are absolute."""

import os

# Git sets these for a hook, and they hold for the repository of that commit alone.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def ignored_files(root: str, folder: str) -> set[str]:
    """Returns what is ignored in a folder; nothing if git is missing or refuses the repository."""
    arguments = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    try:
        return set(_paths(root, *arguments, "--", folder, in_hook=False))
    except OSError:
        return set()


def tracked_files(root: str) -> list[str]:
    return _paths(root, "ls-files", "-z")


def staged_files(root: str, holding: str | None = None) -> list[str]:
    """Returns the files that the next commit adds, changes or deletes.

    With `holding`, those alone in which it changes a line that holds this word.
    """
    search = [f"-G{holding}"] if holding else []
    return _paths(root, "diff", "-z", "--cached", "--name-only", "--no-renames", *search)


def git_output(root: str, *arguments: str, in_hook: bool = False) -> bytes:
    """Runs git in a checkout, and returns what it prints. Raises OSError if it fails.

    With `in_hook`, it sees the commit that is being made, if there is one.
    """
    import subprocess

    environment = {k: v for k, v in os.environ.items() if in_hook or k not in _HOOK_VARIABLES}
    # The file system monitor is a program that the repository's own configuration names.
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
