"""Real steps that cannot be wholly observed."""

import os
import socket
import subprocess
import sys

import pytest

from support import COMMAND
from support.caching import FIRST, cached
from support.runs import task
from waveplan.runner.tracer import syscalls

UNOBSERVED = {"observe": False, "writes": []}


def test_without_reads_every_file_that_git_does_not_ignore_counts(project):
    project.ignore("*.log")
    project.script("true", **UNOBSERVED)
    project.run()
    project.write("a.log")
    assert project.run() == "hit"
    project.write("README")
    assert project.run() == '"README" is new'


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("directory", ["new", "src/new", "src/a/b"])
def test_an_empty_directory_counts(project, in_git, directory):
    if in_git:
        project.ignore("*.log")
    project.script("ls -R src > /dev/null", **UNOBSERVED)
    project.run()
    project.shell(f"mkdir -p {directory}")
    assert [project.run(), project.run()] == [f'"{directory}" is new', "hit"]


def test_an_ignored_directory_does_not(project):
    project.ignore("tmp")
    project.script("true", **UNOBSERVED)
    project.run()
    project.shell("mkdir -p tmp/a src/tmp .git/new")
    assert project.run() == "hit"


@pytest.mark.parametrize("writes", ["dist", "dist/out"])
def test_the_directory_of_the_outputs_does_not(project, writes):
    project.ignore("out")
    project.shell("mkdir dist scratch")
    script = "cp src/in scratch/out; mv scratch/out dist"
    project.script(script, observe=False, writes=[writes])
    project.run()
    project.shell("rm dist/out")
    assert project.run() == "hit"
    assert project.read("dist/out") == project.read("src/in")


def test_an_empty_directory_that_the_step_made_does_not(project):
    project.script("mkdir -p scratch; cp src/in out", observe=False, writes=["out"])
    project.run()
    project.shell("rm -r scratch out")
    assert project.run() == "hit"


def test_an_empty_directory_that_an_ancestor_made_counts(project):
    project.write("other")
    project.define(
        task("gen", 'mkdir -p "gen/$(cat src/in)"', writes=["gen"]),
        cached("build", "true", needs=["gen"], reads=["other"], **UNOBSERVED),
    )
    assert [project.run(), project.run()] == [FIRST, "hit"]
    project.write("src/in", "two")
    assert project.run() == 'step "gen", or one before it, changed'


def test_the_outputs_of_all_ancestors_count(project):
    project.write("other")
    project.define(
        task("gen", "cp src/in gen", writes=["gen"]),
        task("middle", needs=["gen"]),
        cached("build", "true", needs=["middle"], reads=["other"], **UNOBSERVED),
    )
    assert [project.run(), project.run()] == [FIRST, "hit"]
    project.write("src/in", "two")
    assert project.run() == 'step "middle", or one before it, changed'


def test_what_another_step_puts_in_an_ancestors_directory_does_not(project):
    project.write("other", "one")
    project.define(
        task("gen", "mkdir -p dist; cp src/in dist/a", writes=["dist"]),
        cached("beside", "cp other dist/b", needs=["gen"]),
        cached("build", "true", needs=["gen"], reads=["src"], **UNOBSERVED),
    )
    assert project.run("-j1") == FIRST
    project.write("other", "two")
    assert project.run("-j1") == "hit"
    project.write("dist/c")
    assert project.run("-j1") == 'step "gen", or one before it, changed'


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, 'it declares neither "writes" nor "reads"'),
        ({"reads": ["gone"]}, 'its "reads" match no file'),
        ({"writes": ["gone"]}, 'its "writes" match no file'),
    ],
)
def test_a_step_that_declares_too_little_is_not_stored(project, fields, reason):
    project.script("true", observe=False, **fields)
    project.run()
    assert project.unstored == f'it has "observe: false", and {reason}'
    assert project.run() != "hit"


def test_a_connection_to_a_server_makes_the_trace_incomplete(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()})"
        project.script([sys.executable, "-c", code])
        project.run()
        assert project.unstored.startswith("it connected to the network, and it declares neither")
        project.script([sys.executable, "-c", code], writes=[])
        project.run()
        assert project.run() == "hit"
        project.write("README")
        assert project.run() == '"README" is new'


def test_a_connection_to_a_server_of_the_step_does_not(project):
    code = "from socket import *; s = create_server(('127.0.0.1', 0)); "
    project.script([sys.executable, "-c", code + "create_connection(s.getsockname())"])
    assert [project.run(), project.run()] == [FIRST, "hit"]


def test_a_run_says_once_that_ptrace_is_denied(project):
    number = syscalls.numbers(syscalls.ARCHITECTURES[os.uname().machine])["ptrace"]
    denial = [
        syscalls.instruction(syscalls.LOAD, 0),
        syscalls.instruction(syscalls.IF_EQUAL, number, 0, 1),
        syscalls.instruction(syscalls.RETURN, syscalls.FAIL_WITH | 1),
        syscalls.instruction(syscalls.RETURN, syscalls.ALLOW),
    ]
    launcher = (
        "import os, sys; from waveplan.runner.tracer.supervisor import install_filter; "
        f"assert install_filter({b''.join(denial)}); os.execv(sys.argv[1], sys.argv[1:])"
    )

    def run():
        command = [sys.executable, "-c", launcher, *COMMAND, "run", "--format=jsonl"]
        return subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)

    project.define(*(cached(n, f"cp src/in {n}", reads=["src"], writes=[n]) for n in "ab"))
    assert run().stderr.count("cached steps cannot be observed") == 1
    assert run().stdout.count('"cached": true') == 2
    project.write("src/in", "two")
    run()
    assert project.read("a") == project.read("b") == "two"


def test_a_failure_that_looks_like_the_tracers_fault_says_so(project):
    project.script("echo LeakSanitizer does not work under ptrace; false")
    project.run()
    assert "observe: false" in str(project.finished["build"])
