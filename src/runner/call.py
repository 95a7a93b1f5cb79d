"""The program that calls a step's Python function. It is run by a Python that may lack waveplan."""

# Its arguments are `module:function`, the workspace, and an open file that holds `with` as JSON.
PROGRAM = """
import importlib, json, os, sys, traceback, types

target, sys.path[0], descriptor = sys.argv[1:]
del sys.argv[1:]
with open(int(descriptor), encoding="utf-8") as file:
    arguments = json.load(file)
output = os.environ["WAVEPLAN_OUTPUT"]
module, _, name = target.partition(":")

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
