"""Parse a description file as TinyXML-2 does, which is how urdfdom and MuJoCo read it."""

import re
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit
from lxml import etree

from torquelab.errors import InputError
from torquelab.files import read_bytes

Element = Any  # of lxml, which ships no types

MOST_BYTES = 16 * 2**20

# What TinyXML-2 accepts, and libxml2 recovers from only by dropping some of what follows.
_LOOSE = re.compile(
    r"""(?P<verbatim><!\[CDATA\[.*?(\]\]>|\Z))
    | (?P<skipped><!--.*?-->|[\0-\x08\x0b\x0c\x0e-\x1f]) | <!--.*
    | (?P<ampersand>&(?!\#?\w+;))
    | (?P<value>=\s*("[^"\n]*"|'[^'\n]*'))""",
    re.DOTALL | re.VERBOSE,
)
# Recovery from these loses nothing.
_HARMLESS = re.compile("NS_ERR_|WAR_|ERR_RESERVED_XML_NAME|ERR_UNKNOWN_VERSION")


def read_xml(path: Path) -> Element:
    text = UnicodeDammit(read_bytes(path, MOST_BYTES), user_encodings=["utf-8"]).unicode_markup
    return parse_xml(text or "")


def parse_xml(text: str) -> Element:
    """Return the root, with no comments and no default namespace."""
    parser = etree.XMLParser(
        encoding="utf-8", recover=True, remove_pis=True, resolve_entities="internal"
    )
    try:
        root = etree.fromstring(_LOOSE.sub(_tightened, text).encode(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"cannot be parsed as XML: {error.msg}") from error
    for fault in parser.error_log:
        if not _HARMLESS.match(fault.type_name):
            raise InputError(f"cannot be parsed as XML: line {fault.line}: {fault.message.strip()}")
    for element in root.iter():
        if element.prefix is None and element.tag.startswith("{"):
            element.tag = etree.QName(element).localname
    return root


def xml_text(root: Element) -> str:
    return str(etree.tostring(root, encoding="unicode"))


def prefixed_tag(element: Element) -> str:
    """Return the tag as it is written, whether or not its prefix is declared."""
    name = element.tag.rpartition("}")[2]
    return str(f"{element.prefix}:{name}" if element.prefix else name)


def _tightened(match: re.Match[str]) -> str:
    if match["skipped"]:
        return "\n" * match[0].count("\n")  # so that errors still name the right line
    if match["value"]:
        value = re.sub(r"&(?!#?\w+;)", "&amp;", match[0]).replace("<", "&lt;")
        return value + " " * match.string[match.end() : match.end() + 1].isalpha()
    return "&amp;" if match["ampersand"] else match[0]
