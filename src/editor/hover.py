"""Hover text for the name, provider or field under the pointer, in Markdown."""

from ..diagnostics.secrecy import MASK
from ..diagnostics.secrecy.sources import Masks
from ..diagnostics.source import Span
from ..diagnostics.wording import join, printable, quote, shorten
from ..pipeline.compilation import Compilation
from ..pipeline.names import Mention, Names
from ..providers.catalogue import Provider
from ..providers.schema.wording import field_facts
from ..report.markdown import code, prose
from ..syntax.shapes.declarations import Record, shape_at
from ..syntax.shapes.validated import Fields
from ..syntax.yaml.nodes import Mapping, Node, Scalar, Sequence, descend
from .names import mention_at


def hover(compilation: Compilation, offset: int) -> tuple[str, Span] | None:
    """Returns the Markdown for the offset, and the span that it is about, or None."""
    root = compilation.document.root
    if root is None or not compilation.result.is_whole:
        return None
    names = compilation.result.names()
    if mention := mention_at(names, offset):
        text = _describe_name(names, compilation.masks(), mention)
        return (text, mention.at) if text else None
    path, node = _scalar_at(root, offset)
    step_node = descend(root, path[:3]) if path[3:] else None
    provider = next((each for step, each in names.providers if step.node is step_node), None)
    if node and provider and (text := _describe_provider(path, provider)):
        return text, node
    return describe_field(root, compilation.format.shape or Record({}), offset)


def describe_field(root: Node, shape: Record, offset: int) -> tuple[str, Span] | None:
    """Returns the description of the field at the offset and its span, in a file of any kind."""
    path, node = _scalar_at(root, offset)
    field = shape_at(shape, path)
    return (field.description, node) if node and field and field.description else None


def _scalar_at(node: Node, offset: int) -> tuple[list[str | int], Scalar | None]:
    """Returns the keys and indexes that lead to the offset, and the key or value that is there."""
    children: list[tuple[str | int, Node]] = []
    if isinstance(node, Sequence):
        children = list(enumerate(node.items))
    elif isinstance(node, Mapping):
        children = [(name, each) for name, entry in node.entries.items() for each in entry]
    for part, child in children:
        if not child.via and child.start <= offset <= child.end:
            path, scalar = _scalar_at(child, offset)
            return [part, *path], scalar
    return [], node if isinstance(node, Scalar) else None


def _describe_name(names: Names, masks: Masks, mention: Mention) -> str | None:
    namespace, name = mention.namespace, mention.name
    title = f"{namespace[:-1]} {_code(masks.name(name))}"
    if (fields := names.declared.get(namespace)) is None:
        facts = [f"{words} {_code(text)}" if text else words for words, text in names.facts(name)]
        return f"{title}: {', '.join(facts)}" if facts else None
    if namespace == "variables" and (value := fields.scalar(name)):
        return f"{title} = {_value(value, masks)}"
    if namespace == "secrets" and (origin := fields.within(name).text("fromEnv")):
        return f"{title}, from the environment variable {_code(origin)}"
    if namespace == "parameters" and name in fields.values:
        return f"{title}: {_describe_parameter(fields.within(name), masks)}"
    return None


def _code(text: str) -> str:
    return code(printable(shorten(text)))


def _describe_parameter(fields: Fields, masks: Masks) -> str:
    default, options = fields.scalar("default"), fields.scalars("options")
    facts = [f"by default {_value(default, masks)}" if default else "required"]
    if options:
        facts.append(f"takes {join((_value(each, masks) for each in options), 'or')}")
    description = prose(shorten(masks.name(fields.text("description")), 500))
    return f"{', '.join(facts)}\n\n{description}".rstrip()


def _value(node: Scalar, masks: Masks) -> str:
    return code(MASK if masks.hides(node) else printable(shorten(node.text, 500)))


def _describe_provider(path: list[str | int], provider: Provider) -> str | None:
    if path[3:] in (["uses", "provider"], ["uses", "module"]):
        fields = [f"- {_facts(provider, name)}" for name in provider.fields]
        name = _code(provider.name)
        title = f"provider {name}, version {prose(quote(provider.version))}"
        return "\n\n".join(filter(None, (title, prose(provider.description), "\n".join(fields))))
    if path[3] == "with" and path[4:] and (field := provider.arguments.child(path[4])):
        return f"{_facts(provider, str(path[4]))}\n\n{prose(field.description)}".rstrip()
    return None


def _facts(provider: Provider, name: str) -> str:
    return f"{code(printable(name))} ({prose(field_facts(provider.arguments, name))})"
