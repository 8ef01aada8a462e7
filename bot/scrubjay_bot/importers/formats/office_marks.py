"""What anydoc would not report of a file, written into it first in forms that it does report.

Italics are never stored, so they are made to mean hidden, and anydoc works out which text inherits
that from a style. The rest is put in the text, as signs that no author types.
"""

import io
import re
import zipfile
from bisect import bisect
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

from lxml import etree

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import marks, office

UP, DOWN, HEADER, SLIDE, HIDDEN, STRUCK = "^^<", ">^^", "^^H^", "^^S^", "^^X^", "^^~^"

_ODF = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0".format
_SPACES = {name: _ODF(name) for name in ("office", "style", "text", "table", "presentation")}
_SPACES |= {"draw": _ODF("drawing"), "fo": _ODF("xsl-fo-compatible")}
_SYMBOLS = dict(
    zip("\uf02d\uf06d\uf0a3\uf0ae\uf0b0\uf0b1\uf0b3\uf0b4\uf0b9\uf0bb", "−µ≤→°±≥×≠≈", strict=True)
)
_PARTS = re.compile(r"(?:word/|ppt/(?:slides|notesSlides)/)\w+\.xml|(?:content|styles)\.xml")
_BODY = re.compile(r"document\d*\.xml|/slides/|content\.xml")
_RTF_WORD = re.compile(rb"\\\\|\\(i|v|deleted)(?![a-z])")
_RTF_RAISED = re.compile(
    rb"(?<!\\)(\\(?:super|up[1-9]\d*)\b ?)((?:[^{}\\]|\\(?!nosupersub|plain|up0|par\b|cell\b).)*)",
    re.DOTALL,
)
_RTF_FIELD = re.compile(rb"\{\\field\b(?:(?!\\field\b|\\fldrslt).){0,5000}+", re.DOTALL)


def rtf(data: bytes) -> bytes:
    def boxed(field: re.Match[bytes]) -> bytes:
        ticked = re.search(rb"(?s)\\ffres1\b|\\ffres25\b.*\\ffdefres1", field[0])
        # LibreOffice does not save the state.
        box = rb"{\uc0\u%d }" % ord(marks.box(ticked)) if b"formfield" in field[0] else b"[?]"
        return box * (b"FORMCHECKBOX" in field[0]) + field[0]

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
        sign = chr(int(code, 16) | 0xF000)
        known = _SYMBOLS.get(sign) if find("@w:font='Symbol'") else marks.BOXES.get(sign) and sign
        return known or "\N{REPLACEMENT CHARACTER}"
    return marks.box(False) if find("*/w:checkBox") else "-" * tag.tag.endswith("Hyphen")


def _powerpoint(root: Any, archive: zipfile.ZipFile) -> None:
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
    for sheet in find("//office:spreadsheet/table:table"):
        _hide_cells(sheet, bool(hidden.intersection(find("@table:style-name", sheet))))


def _hide_cells(sheet: Any, whole: bool) -> None:
    def placed(parts: Any) -> Any:
        repeats = (int(part.get(_name("table:number-columns-repeated"), 1)) for part in parts)
        return zip(accumulate(repeats, initial=0), parts, strict=False)

    def shown(line: Any) -> bool:
        return line.get(_name("table:visibility")) in (None, "visible")

    columns = [(0, True), *((n, shown(c)) for n, c in placed(sheet.findall(".//{*}table-column")))]
    starts = [start for start, _ in columns]
    for row in sheet.iter("{*}table-row"):
        for start, cell in placed(row):
            if whole or not (shown(row) and columns[bisect(starts, start) - 1][1]):
                for text in cell.iter("{*}p"):
                    _sign(text, HIDDEN)


def _name(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{_SPACES[prefix]}}}{local}"


def _raise(texts: Any) -> None:
    for text in texts:
        text.text = f"{UP}{text.text or ''}{DOWN}"


def _sign(text: Any, sign: str) -> None:
    if text is not None:
        text.text = sign + (text.text or "")
