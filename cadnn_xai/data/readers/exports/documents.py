"""Open the XML, YAML and text files of an export. None of them can expand beyond its own size."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from ....errors import InputError
from ....io.files import decode, read_bytes
from ....io.tables import MOST_BYTES

_MOST_YAML_BYTES = 1 << 20
_ROOT = re.compile(r"<([A-Za-z][\w:.-]*)")


def read_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    data = read_bytes(path, most_bytes)
    return decode(data, path) if data else ""


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not empty, after its place for a message."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            yield f"{path}, line {number}", line.strip()


def xml_root(path: Path) -> str | None:
    """The name of the first element, told from the start of the file."""
    try:
        with path.open("rb") as file:
            start = file.read(4096).replace(b"\0", b"").decode("latin-1")
    except OSError:
        return None
    return match[1] if (match := _ROOT.search(re.sub(r"(?s)<!--.*?-->", "", start))) else None


def read_xml(path: Path) -> Element:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        return ElementTree.fromstring(read_text(path).lstrip())
    except DefusedXmlException as error:
        raise InputError(f"{path}: defines XML entities, which are not expanded. Write their text in place.") from error
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: is not XML ({error}). Export it again.") from error


def read_yaml(path: Path) -> Any:
    """Every value stays text, so that a class may be called `no`."""
    import yaml

    text = read_text(path, _MOST_YAML_BYTES)
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > 20:
                fault = "is nested too deeply" if depth > 20 else "has an alias, which is not expanded"
                raise InputError(f"{path}, line {event.start_mark.line + 1}: {fault}. Write the value in its place.")
        return yaml.load(text, yaml.BaseLoader)
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: is not YAML ({' '.join(str(error).split())}). Mend it.") from error
