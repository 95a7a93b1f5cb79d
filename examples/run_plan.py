"""Runs a plan's waves from its JSON alone: waveplan compile FILE | python run_plan.py"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

plan = json.load(sys.stdin.buffer)
steps, outputs = {step["id"]: step for step in plan["steps"]}, {}


def resolve(bound):
    [(form, content)] = bound.items()
    return {
        "value": lambda: content,
        "step": lambda: outputs[content],
        "secret": lambda: "$" + plan["secrets"][content]["fromEnv"],
        "parts": lambda: "".join(map(resolve, content)),
        "items": lambda: list(map(resolve, content)),
        "entries": lambda: {name: resolve(each) for name, each in content.items()},
    }[form]()


def run(step):  # A real runner calls the provider here.
    given = resolve(step["input"]) if step["input"] else "the source"
    arguments = {name: resolve(bound) for name, bound in step["with"].items()}
    outputs[step["id"]] = f"the {step['output']} of {step['id']}"
    return f"wave {step['wave']}: {step['id']} on {given}, with {arguments}"


with ThreadPoolExecutor(plan["execution"]["maxParallel"]) as pool:
    for wave in plan["waves"]:
        for line in pool.map(run, [steps[name] for name in wave if not steps[name]["skipped"]]):
            print(line)
