"""What anydoc would not report of a file, written into it first in forms that it does report.

Italics are never stored, so they are made to mean hidden, and anydoc works out which text inherits
that from a style. The rest is put in the text, as signs that no author types.
"""

import io
import re
import struct
import zipfile
from bisect import bisect
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import Any

from lxml import etree

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import marks, office, symbol_fonts

UP, DOWN, HEADER, SLIDE, HIDDEN, STRUCK = "^^<", ">^^", "^^H^", "^^S^", "^^X^", "^^~^"

_ODF = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0".format
_SPACES = {name: _ODF(name) for name in ("office", "style", "text", "table", "presentation")}
_SPACES |= {"draw": _ODF("drawing"), "fo": _ODF("xsl-fo-compatible")}
_PARTS = re.compile(r"(?:word/|ppt/(?:slides|notesSlides)/)\w+\.xml|(?:content|styles)\.xml")
_BODY = re.compile(r"document\d*\.xml|/slides/|content\.xml")
_RTF_WORD = re.compile(rb"\\\\|\\(i|v|deleted)(?![a-z])")
_RTF_RAISED = re.compile(
    rb"(?<!\\)(\\(?:super|up[1-9]\d*)\b ?)((?:[^{}\\]|\\(?!nosupersub|plain|up0|par\b|cell\b).)*)",
    re.DOTALL,
)
_RTF_FIELD = re.compile(rb"\{\\field\b(?:(?!\\field\b|\\fldrslt).){0,5000}+", re.DOTALL)
_RTF_FONT = re.compile(
    rb"\\f(\d+)\\f(?:nil|roman|swiss|modern|decor|tech|bidi|charset\d+)\b"
    rb"(?:\\\w+|\{[^{}]*\}|\s){0,12}+([\w ]+)[;{]"
)
_RTF_IN_FONT = rb"(?s)(?<!\\)(\\f%s\b ?)((?:[^{}\\]|\\(?!f\d|plain|par\b|cell\b).)*)"
_RTF_LETTER = re.compile(
    rb"\\u(-?\d+) ?(?:\\'..|\?)?|\\'([0-9a-fA-F]{2})|\\[a-z]+-?\d* ?|\\.|([^\s;])"
)


def rtf(data: bytes) -> bytes:
    def escaped(code: int, font: str) -> bytes:
        sign = symbol_fonts.shown(chr(code & 0xFFFF), font).encode("utf-16-be", "surrogatepass")
        return b"".join(
            rb"{\uc0\u%d }" % unit for unit in struct.unpack(f">{len(sign) // 2}H", sign)
        )

    def letter(font: str, found: re.Match[bytes]) -> bytes:
        wide, byte, plain = found.groups()
        code = int(wide) if wide else int(byte, 16) if byte else plain and ord(plain)
        return escaped(code, font) if code else found[0]

    def in_font(font: str, run: re.Match[bytes]) -> bytes:
        return run[1] + _RTF_LETTER.sub(partial(letter, font), run[2])

    def boxed(field: re.Match[bytes]) -> bytes:
        if sign := re.search(rb'SYMBOL (\d{1,5}) \\\\f "([\w ]+)"', field[0]):
            return escaped(int(sign[1]), sign[2].decode()) + field[0]
        ticked = re.search(rb"(?s)\\ffres1\b|\\ffres25\b.*\\ffdefres1", field[0])
        # LibreOffice does not save the state.
        box = rb"{\uc0\u%d }" % ord(marks.box(ticked)) if b"formfield" in field[0] else b"[?]"
        return box * (b"FORMCHECKBOX" in field[0]) + field[0]

    fonts = _RTF_FONT.findall(data)
    for number, font in [(n, f.decode()) for n, f in fonts if symbol_fonts.is_one(f.decode())][:20]:
        data = re.sub(_RTF_IN_FONT % number, partial(in_font, font), data)
    data = _RTF_FIELD.sub(boxed, data)
    data = _RTF_WORD.sub(lambda m: {None: m[0], b"i": rb"\x"}.get(m[1], rb"\i"), data)
    return _RTF_RAISED.sub(
        lambda m: b"%s %s%s%s" % (m[1].strip(), UP.encode(), m[2], DOWN.encode()), data
    )


def package(archive: zipfile.ZipFile) -> tuple[bytes, int]:
    """With how many characters its body holds. Pictures are left out, as nothing reads them."""
    held, manifest = 0, "META-INF/manifest.xml"
    if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
        raise Unreadable("it needs a password")
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as marked:
        for name in dict.fromkeys(archive.namelist()):
            data = b"" if office.MEDIA.search(name) else archive.read(name)
            if _PARTS.fullmatch(name):
                root, folder = office.parse(data), name.partition("/")[0]
                if _BODY.search(name):
                    held += sum(map(str.isalnum, "".join(root.itertext("{*}t", "{*}p", "{*}span"))))
                {"word": _word, "ppt": _powerpoint}.get(folder, _open)(root, archive)
                data = etree.tostring(root)
            marked.writestr(name, data)
    return copy.getvalue(), held


def _word(root: Any, archive: zipfile.ZipFile) -> None:
    w = etree.QName(root).namespace

    def find(path: str, within: Any = root) -> Any:
        return within.xpath(path, namespaces={"w": w})

    etree.strip_elements(root, f"{{{w}}}i", f"{{{w}}}iCs")
    for hidden in find("//w:rPr/w:vanish"):
        hidden.tag = f"{{{w}}}i"
    if not find("//w:r") or "word/styles.xml" not in archive.namelist():
        styles = root
    else:
        styles = office.parse(archive.read("word/styles.xml"))
    fonts = {
        find("string(@w:styleId)", style): find("string(w:rPr/w:rFonts/@w:ascii)", style)
        for style in find("//w:style", styles)
    }
    for font in find("//w:r/w:rPr[not(w:rFonts/@w:ascii)]/w:rStyle/@w:val | //w:rFonts/@w:ascii"):
        for text in font.getparent().getparent().itersiblings("{*}t"):
            text.text = symbol_fonts.shown(text.text or "", fonts.get(font) or font)
    up = "w:rPr/w:vertAlign/@w:val='superscript'"
    raising = set(find(f"//w:style[{up}]/@w:styleId", styles))
    for run in find(f"//w:r[w:t and ({up} or w:rPr/w:rStyle)]"):
        if find(up, run) or raising.intersection(find("w:rPr/w:rStyle/@w:val", run)):
            _raise(run.iterfind("{*}t"))
    for tag in find("//w:sym | //w:noBreakHyphen | //w:fldChar[w:ffData]"):
        (text := etree.Element(f"{{{w}}}t")).text = _drawn(tag, partial(find, within=tag))
        tag.addprevious(text)
    for prompt in find("//w:sdt[w:sdtPr/w:showingPlcHdr]/w:sdtContent//w:t"):
        prompt.text = ""
    heading = set(find("//w:style[w:tblStylePr/@w:type='firstRow']/@w:styleId", styles))
    for table in find("//w:tbl"):
        styled = heading.intersection(find("w:tblPr/w:tblStyle/@w:val", table))
        shaded = "w:tr[{}]/w:tc[last()]/w:tcPr/w:shd[@w:fill!='auto']/@w:fill".format
        apart = find(shaded(1), table) not in ([], find(shaded(2), table))
        first = apart or (styled and not find("w:tblPr/w:tblLook[@w:firstRow='0']", table))
        declared = "w:trPr/w:tblHeader[not(@w:val='0' or @w:val='false')]"
        for row in find(f"w:tr[{declared} or position()={int(bool(first))}]", table):
            _sign(row.find(".//{*}t"), HEADER)


def _drawn(tag: Any, find: Callable[[str], Any]) -> str:
    """What Word draws for a sign, or for a form's box or list."""
    if states := find("*/w:checkBox/w:checked") + find("*/w:checkBox/w:default"):
        return marks.box(not {"0", "false"} & {*states[0].attrib.values()})
    if entries := find("*/w:ddList/w:listEntry/@w:val"):
        return str(entries[int(find("sum(*/w:ddList/w:result/@w:val)")) % len(entries)])
    if code := find("string(@w:char)"):
        sign = chr(int(code, 16) | (0xF000 if int(code, 16) < 0x100 else 0))
        return symbol_fonts.shown(sign, find("string(@w:font)"))
    return marks.box(False) if find("*/w:checkBox") else "-" * tag.tag.endswith("Hyphen")


def _powerpoint(root: Any, archive: zipfile.ZipFile) -> None:
    for font in root.iter("{*}latin", "{*}sym"):
        codes = symbol_fonts.PRIVATE if font.tag.endswith("sym") else symbol_fonts.CODES
        for text in font.getparent().itersiblings("{*}t"):
            text.text = symbol_fonts.shown(text.text or "", font.get("typeface"), codes)
    for run in root.iter("{*}r"):
        if (style := run.find("{*}rPr")) is not None and re.match(
            "[1-9]", style.get("baseline", "")
        ):
            _raise(run.iterfind("{*}t"))
    for table in root.iterfind(".//{*}tblPr[@firstRow='1']/.."):
        _sign(table.find("{*}tr[1]//{*}t"), HEADER)
    for shape in root.findall(".//{*}cNvPr[@hidden='1']/../.."):
        for text in shape.iter("{*}t"):
            _sign(text, HIDDEN)
    if etree.QName(root).localname == "sld":
        sign = SLIDE + HIDDEN * (root.get("show") in ("0", "false"))
        p, a = etree.QName(root).namespace, root.nsmap.get("a")
        shape = f'<sp xmlns="{p}"><txBody><p xmlns="{a}"><r><t>{sign}</t></r></p></txBody></sp>'
        root.find(".//{*}spTree").insert(0, office.parse(shape.encode()))


def _open(root: Any, archive: zipfile.ZipFile) -> None:
    def find(path: str, within: Any = root) -> Any:
        return within.xpath(path, namespaces=_SPACES)

    for _, column, cell in _cells(root):
        if usual := column.get(_name("table:default-cell-style-name")):
            cell.set(_name("table:style-name"), cell.get(_name("table:style-name"), usual))
    _show_symbols(find)
    # Calc gives a strike in part of a cell by its type alone.
    for style in find("//*[@style:text-line-through-type!='none']"):
        line = _name("style:text-line-through-style")
        style.set(line, style.get(line, "solid"))
    italic = _name("fo:font-style")
    etree.strip_attributes(root, italic)
    for style in find("//style:text-properties[@text:display]"):
        style.set(italic, "italic" if find("@text:display='none'", style) else "normal")
    for remark in find(
        "//office:annotation | //presentation:notes/*[@presentation:class!='notes']"
    ):
        remark.clear(keep_tail=True)
    up = "*/@style:text-position[starts-with(., 'super') or substring-before(., '%') > 0]"
    raising = set(find(f"//style:style[{up}]/@style:name"))
    _raise(s for s in find("//text:span") if raising.intersection(find("@text:style-name", s)))
    for row in find(
        "//table:table-header-rows/* | //*[@table:use-first-row-styles='true']/table:table-row[1]"
    ):
        _sign(row.find(".//{*}p"), HEADER)
    bold = set(find("//style:style[*/@fo:font-weight='bold']/@style:name"))
    for row in find("//office:spreadsheet//table:table-row[*/text:p]") if bold else ():
        if all(cell.get(_name("table:style-name")) in bold for cell in find("*[text:p]", row)):
            _sign(row.find("*/{*}p"), HEADER)
    crossing = set(find("//style:style[*/@style:text-line-through-style!='none']/@style:name"))
    for cell in find("//table:table-cell[text:p]") if crossing else ():
        if crossing.intersection(find("@table:style-name", cell)):
            _sign(cell.find("{*}p"), STRUCK)
    for box in find("//*[local-name()='fieldmark'][@*[contains(., '.FORMCHECKBOX')]]"):
        box.tail = marks.box(find("*[@*='Checkbox_Checked'][@*='true']", box)) + (box.tail or "")
    for section in find("//text:section[@text:display='none']"):
        for text in section.iter("{*}p", "{*}h"):
            _sign(text, HIDDEN)
    off = "*/@presentation:visibility='hidden' or */@table:display='false'"
    hidden = set(find(f"//style:style[{off}]/@style:name"))
    for page in find("//draw:page"):
        sign = SLIDE + HIDDEN * bool(hidden.intersection(find("@draw:style-name", page)))
        frame = etree.Element(_name("draw:frame"), {_name("presentation:class"): "title"})
        etree.SubElement(
            etree.SubElement(frame, _name("draw:text-box")), _name("text:p")
        ).text = sign
        page.insert(0, frame)
    for row, column, cell in _cells(root):
        sheet = next(row.iterancestors("{*}table")).get(_name("table:style-name"))
        states = {line.get(_name("table:visibility"), "visible") for line in (row, column)}
        for text in cell.iter("{*}p") if sheet in hidden or states != {"visible"} else ():
            _sign(text, HIDDEN)


def _show_symbols(find: Callable[..., Any]) -> None:
    faces = {
        find("string(@style:name)", face): find("string(@*[local-name()='font-family'])", face)
        for face in find("//style:font-face")
    }
    fonts = {
        find("string(@style:name)", style): faces.get(name, name)
        for style in find("//style:style")
        for name in find("*/@style:font-name | */@fo:font-family", style)
    }
    for text in find("//text:p//text()") if any(map(symbol_fonts.is_one, fonts.values())) else ():
        tag = text.getparent()
        within = tag.getparent() if text.is_tail else tag
        styles = find("ancestor-or-self::*/@*[local-name()='style-name']", within)
        font = next(filter(None, map(fonts.get, reversed(styles))), None)
        setattr(tag, "tail" if text.is_tail else "text", symbol_fonts.shown(text, font))


def _cells(root: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each filled cell of a workbook, after its row and its column."""

    def starts(parts: Any) -> list[int]:
        repeats = (int(part.get(_name("table:number-columns-repeated"), 1)) for part in parts)
        return list(accumulate(repeats, initial=0))

    for sheet in root.iterfind(".//{*}spreadsheet/{*}table"):
        columns = [*sheet.iter("{*}table-column"), etree.Element("undeclared")]
        edges = starts(columns[:-1])
        for row in sheet.iter("{*}table-row"):
            for start, cell in zip(starts(row), row, strict=False):
                if len(cell):
                    yield row, columns[bisect(edges, start) - 1], cell


def _name(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{_SPACES[prefix]}}}{local}"


def _raise(texts: Any) -> None:
    for text in texts:
        text.text = f"{UP}{text.text or ''}{DOWN}"


def _sign(text: Any, sign: str) -> None:
    if text is not None:
        text.text = sign + (text.text or "")
