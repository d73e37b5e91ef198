"""Invented files in the forms that people save them."""

import csv
import html
import io
import tarfile
import zipfile

import xlsxwriter
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def as_csv(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(hidden=(), **sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
            if name in hidden:
                sheet.hide()
    return data.getvalue()


def as_html(rows):
    lines = ("".join(f"<td><span>{html.escape(cell)}</span></td>" for cell in row) for row in rows)
    return f"<html><body><p>Export</p><table><tr>{'<tr>'.join(lines)}</table></body></html>".encode()


def as_ods(rows, row_attributes=""):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    lines = ("".join(map(cell, map(html.escape, row))) for row in rows)
    table = "".join(f"<table:table-row {row_attributes}>{line}</table:table-row>" for line in lines)
    content = f'<office:spreadsheet><table:table table:name="List">{table}</table:table></office:spreadsheet>'
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return as_zip({"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def as_zip(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def as_tar(members, mode="w:gz"):
    """A member whose content is text is a link to that path."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname = tarfile.SYMTYPE, content
                archive.addfile(member)
            else:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def as_pdf(rows, rows_per_page=20, width=130, ruled=True, open_bottom=False):
    """A table with its header on every page. A line break in a cell wraps it, and longer text runs over the next."""
    writer, header, height = PdfWriter(), rows[0], 24
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica", "/Encoding": "/WinAnsiEncoding"}
    fonts = DictionaryObject(
        {NameObject("/F"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})}
    )
    for start in range(1, max(len(rows), 2), rows_per_page):
        shown = [header, *rows[start : start + rows_per_page]]
        lefts = [20 + width * column for column in range(len(header) + 1)]
        tops = [700 - height * row for row in range(len(shown) + 1)]
        texts = [(20, 740, "Yearly report"), (20, 30, f"Page {1 + start // rows_per_page}")] + [
            (left + 2, top - 10 * number, line)
            for top, row in zip(tops, shown, strict=False)
            for left, cell in zip(lefts, row, strict=False)
            for number, line in enumerate(cell.splitlines(), 1)
        ]
        drawing = [f"BT /F 8 Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET" for x, y, text in texts]
        if ruled:
            drawing += [f"{lefts[0]} {y} m {lefts[-1]} {y} l S" for y in (tops[:-1] if open_bottom else tops)]
            drawing.append("15 25 100 15 re S")
            drawing += [f"{x} {tops[0]} m {x} {tops[-1]} l S" for x in lefts]
        page, content = writer.add_blank_page(lefts[-1] + 20, 792), DecodedStreamObject()
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        content.set_data("\n".join(drawing).encode())
        page.replace_contents(content)
    writer.write(data := io.BytesIO())
    return data.getvalue()
