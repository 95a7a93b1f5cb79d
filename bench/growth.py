"""Times each library call on an input and on one of ten times its size, and prints two tables."""

import time
from functools import partial
from typing import get_args

import inputs

import waveplan

SIZES = (200, 2000)
ROUNDS = 3
FORMATS = {
    "Shipwright": inputs.manifest,
    "`waveplan/v1`": inputs.runnable,
    "GitHub": inputs.github_workflow,
}


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def cell(small, large):
    """Returns the larger call's least time, and its ratio to the smaller's."""
    rounds = [(seconds(small), seconds(large)) for _ in range(ROUNDS)]
    short, long = map(min, zip(*rounds, strict=True))
    return f"{long * 1000:,.0f} ms, {long / short:.1f} ×"


def calls(write, size):
    """Returns each call by its title, for the format that `write` writes."""
    text = write(inputs.layered(size))
    misspelt = text.replace("[step", "[stpe")
    plan = waveplan.compile_text(text)
    other = waveplan.compile_text(write(inputs.chain(size)))
    results = {
        "render_report": (waveplan.check_text(misspelt), waveplan.ReportFormat),
        "graph_text": (text, waveplan.GraphFormat),
        "render_diff": (waveplan.diff_plans(plan, other), waveplan.DiffFormat),
        "render_run": (waveplan.simulate_plan(plan), waveplan.RunFormat),
    }
    return {
        "`check_text`": partial(waveplan.check_text, text),
        "`check_text`, needs misspelt": partial(waveplan.check_text, misspelt),
        "`compile_text`": partial(waveplan.compile_text, text),
        "`Plan.to_json`": plan.to_json,
        "`parse_plan`": partial(waveplan.parse_plan, plan.to_json()),
        "`diff_plans`, all needs edited": partial(waveplan.diff_plans, plan, other),
        "`simulate_plan`": partial(waveplan.simulate_plan, plan),
    } | {
        f"`{name}`, {form}": partial(getattr(waveplan, name), subject, form)
        for name, (subject, forms) in results.items()
        for form in get_args(forms)
    }


def shapes(size):
    """Returns a call for each input of a hard shape, by its title."""
    catalogue = waveplan.parse_catalogue(inputs.CATALOGUE)
    chain = inputs.manifest(inputs.chain(size))
    plans = [waveplan.compile_text(each) for each in (chain, inputs.half_edited(chain))]
    texts = {
        "a chain": chain,
        "one wide wave": inputs.manifest(inputs.wide(size)),
        "20 needs each": inputs.manifest(inputs.dense(size)),
        "steps that each write a file": inputs.writers(size),
        "steps with trees and globs": inputs.trees_and_globs(size),
        "`uniqueItems` of mappings": inputs.unique_items(size),
    }
    return {
        f"compile {title}": partial(waveplan.compile_text, text, providers=catalogue)
        for title, text in texts.items()
    } | {
        "diff a chain with half its steps edited": lambda: waveplan.render_diff(
            waveplan.diff_plans(*plans)
        )
    }


def table(heading, columns):
    """`columns` has, by title, what gives the calls of a size."""
    print(f"\n| {heading} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    pairs = [list(map(each, SIZES)) for each in columns.values()]
    for title in pairs[0][0]:
        cells = (cell(small[title], large[title]) for small, large in pairs)
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main():
    table("job", {f"{SIZES[1]:,}, and against {SIZES[0]}": shapes})
    table("call", {title: partial(calls, write) for title, write in FORMATS.items()})


if __name__ == "__main__":
    main()
