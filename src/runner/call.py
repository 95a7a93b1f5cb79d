"""The program that calls a step's Python function. It is run by a Python that may lack waveplan."""

# Its arguments are `module:function`, the workspace, and an open file that holds `with` as JSON.
# Bytecode is trusted by its source's size and mtime, so it is not used for what a cache key covers.
PROGRAM = """
import sys
target, sys.path[0], descriptor = sys.argv[1:]
del sys.argv[1:]

import importlib, json, os, traceback, types
from importlib.machinery import SourceFileLoader

with open(int(descriptor), encoding="utf-8") as file:
    arguments = json.load(file)
output = os.environ["WAVEPLAN_OUTPUT"]
module, _, name = target.partition(":")
library = os.path.dirname(os.__file__) + "/"

def get_code(loader, fullname, usual=SourceFileLoader.get_code):
    is_installed = loader.path.startswith(library) or "/site-packages/" in loader.path
    is_installed = is_installed or "/dist-packages/" in loader.path
    if (module + ".").startswith(fullname + ".") or not is_installed:
        return loader.source_to_code(loader.get_data(loader.path), loader.path)
    return usual(loader, fullname)

SourceFileLoader.get_code = get_code

class ImportEnded(BaseException):
    pass

def waveplan_end_import():
    raise ImportEnded(sys.modules[module])

try:
    try:
        function = importlib.import_module(module)
    except ImportEnded as ended:
        function = sys.modules[module] = ended.args[0]
    del waveplan_end_import
    for attribute in name.split("."):
        function = getattr(function, attribute)
    result = function(**arguments)
    if isinstance(result, types.CoroutineType):
        import asyncio
        result = asyncio.run(result)
    if result is not None:
        text = result if isinstance(result, str) else json.dumps(result, allow_nan=False)
        with open(output, "wb") as file:
            file.write(text.encode() + b"\\n")
except Exception as error:
    traceback.print_exception(type(error), error, error.__traceback__.tb_next)
    sys.exit(1)
"""
